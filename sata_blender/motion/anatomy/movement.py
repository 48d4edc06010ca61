"""How each branch moves in the rig's own frames. Legs step, wings beat, and a spike keeps still."""

from dataclasses import dataclass

import numpy as np

from ..core import quat
from ..core.arrays import MIRROR, Floats, Ints, length
from ..core.clip import Clip
from .tokens import Tokens

COLUMNS = 16
_TOUCHING, _NOTICEABLE = 0.06, 0.01  # in body sizes


@dataclass(frozen=True, eq=False)
class Movement:
    """Of the end of each token's strand. Lengths are in body sizes, and axes those of the tree."""

    swings: Floats  # [F, N, 3] from its place at rest, as the token's parent sees it
    heights: Floats  # [F, N] over the lowest joint of the frame
    bends: Floats  # [N] how widely the token's own joint turns, in radians
    reaches: Floats  # [N] from the token

    @classmethod
    def of(cls, tokens: Tokens, clip: Clip, correction: Floats) -> "Movement":
        """`correction` [J, 4] takes the clip's rest pose to the tree's."""
        tree, (own, parents, _, ends) = tokens.tree, tokens.landmarks.T
        last = np.array([strand[max(len(strand) - 2, 0)] for strand in tokens.strands])
        rotations, above, carriers = (
            quat.mul(clip.rotations[:, each], quat.inverse(correction[each]))
            for each in (own, parents, last)
        )
        starts, chords = clip.positions[:, own], tree.points[ends] - tree.points[own]
        tips = quat.rotate(carriers, tree.points[ends] - tree.points[last])
        tips += clip.positions[:, last]
        floor = np.minimum(tips, starts)[..., 2].min(axis=1, keepdims=True)
        local = quat.relative(above, rotations)
        return cls(
            (quat.rotate(quat.inverse(above), tips - starts) - chords) / tree.size,
            (tips[..., 2] - floor) / tree.size,
            quat.angle(quat.relative(quat.mean(local), local)).mean(axis=0),
            length(chords) / tree.size,
        )

    def columns(self, frame: Floats, flips: Floats, twins: Ints) -> Floats:
        """[N, COLUMNS]. `flips` [N, 3] fold each branch onto the left side."""
        swings = self.swings @ frame.T
        waves, spreads = swings - swings.mean(axis=0), swings.std(axis=0)
        spread = length(spreads) + _NOTICEABLE
        together = (waves * MIRROR * waves[:, twins]).sum(axis=2).mean(axis=0)
        # A foot is higher on its way forward than on its way back.
        lifts, steps = self.heights - self.heights.mean(axis=0), np.diff(swings[..., 1], axis=0)
        lifted = steps * (lifts[1:] + lifts[:-1])
        return np.column_stack(
            [
                np.ones(len(spread)),
                np.full(len(spread), 2 * np.sqrt(spread.max())),
                3 * np.sqrt(spreads),
                np.sqrt(length(spreads) / (self.reaches + _NOTICEABLE)).clip(max=1),
                spread / spread.max(),
                1.5 * np.sqrt(self.bends),
                3 * swings.mean(axis=0) * flips,
                np.exp(-self.heights.min(axis=0) / _TOUCHING),
                np.exp(-self.heights / _TOUCHING).mean(axis=0),
                2 * self.heights.mean(axis=0),
                together / (spread * spread[twins]),
                lifted.sum(axis=0) / (np.abs(lifted).sum(axis=0) + _NOTICEABLE**2),
            ]
        ).clip(-3, 3)
