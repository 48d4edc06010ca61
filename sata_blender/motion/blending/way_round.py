"""Which way round a rotation is mixed.

The shortest way changes sides where the two ends are half a turn apart, and the bone would flip.
"""

from dataclasses import dataclass

import numpy as np

from ..core import quat
from ..core.arrays import Floats, dot, length, unit

_LONGEST_WAY = np.radians(260)  # round from one end's rotation to the other's


@dataclass(frozen=True, eq=False)
class WayRound:
    """The one that joins the two ends' mean rotations."""

    means: Floats  # [2, N, 4]

    @classmethod
    def of(cls, a: Floats, b: Floats) -> "WayRound":
        """From all the frames [F, N, 4] of either end."""
        return cls(np.array([quat.mean(a), quat.mean(b)]))

    def blend(
        self, a: Floats, b: Floats, mixes: Floats, which: slice | list[int] = slice(None)
    ) -> Floats:
        """Some frames [F, which, 4] of either end, by their `mixes` [F, which]."""
        mean_a, mean_b = self.means[:, which]
        agree = dot(a, mean_a) * dot(mean_a, mean_b) * dot(mean_b, b) * dot(b, a)  # of any signs
        turn = quat.to_vector(quat.relative(a, b))
        other_way = 2 * np.pi - length(turn)
        goes_round = (agree < 0) & (other_way < _LONGEST_WAY)
        turn[goes_round] = -unit(turn[goes_round]) * other_way[goes_round, None]
        return quat.mul(a, quat.from_vector(turn * mixes[..., None]))
