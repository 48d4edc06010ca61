"""A few frames of a result, on which a correction shows at once, without the solve."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.rig import Rig
from ..core import quat
from ..core.arrays import Floats, sample
from ..core.clip import Clip
from ..core.options import Options
from .polish.corrections import Adjustment, adjusted, keyed_adjustments
from .result import Result


@dataclass(frozen=True, eq=False)
class Draft:
    clip: Clip  # at the frames that were asked for
    driven: set[int]
    options: Options  # that it was made with

    @classmethod
    def of_result(cls, result: Result, frames: Floats) -> "Draft":
        times = result.take.to_clip_frames(frames).clip(0, len(result.clip) - 1)
        clip = result.clip.frames(times.round().astype(int))
        if result.travel is not None:
            clip = replace(clip, positions=clip.positions + sample(result.travel, times)[:, None])
        return cls(clip, set(np.flatnonzero(result.driven).tolist()), result.options)

    def corrected(self, rig: Rig, options: Options, frames: Floats) -> "Draft":
        """With what the corrections of these options differ by."""
        if not (changes := _differences(self.options, options, frames)):
            return self
        motion = rig.read(self.clip)
        posed = adjusted(motion, changes)
        turns = quat.mul(posed.rotations, quat.inverse(motion.rotations))[:, rig.drivers]
        clip = rig.write(posed, quat.mul(turns, rig.corrected_rotations(self.clip)))
        return replace(self, clip=clip, options=options)


def _differences(before: Options, now: Options, frames: Floats) -> list[Adjustment]:
    if (before.corrections, before.correction_keys) == (now.corrections, now.correction_keys):
        return []
    old, new, found = _totals(before, frames), _totals(now, frames), []
    for chain in old.keys() | new.keys():
        plain = Adjustment(chain, np.ones(1), np.zeros((1, 3)))
        a, b = old.get(chain, plain), new.get(chain, plain)
        strength = b.strength / np.where(a.strength > 0, a.strength, np.inf)
        found.append(Adjustment(chain, strength, b.angles - a.angles * strength[:, None]))
    return found


def _totals(options: Options, frames: Floats) -> dict[str, Adjustment]:
    found = {each.chain: Adjustment.of(each) for each in options.corrections}
    for chain, strength, angles in keyed_adjustments(options.correction_keys, frames):
        steady = found.get(chain, Adjustment(chain, np.ones(1), np.zeros((1, 3))))
        found[chain] = Adjustment(
            chain, steady.strength * strength, steady.angles * strength[:, None] + angles
        )
    return found
