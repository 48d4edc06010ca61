"""Poses for a preview, at once: from the last result, or from a blend's ends, with no solve."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.rig import Rig
from ..core import quat
from ..core.arrays import LEVEL, Floats, sample
from ..core.clip import Clip
from ..core.options import Options
from ..retarget.polish.corrections import Adjustment, adjusted, keyed_adjustments
from ..retarget.polish.props import carry_props
from ..retarget.result import Result
from .mixing import Blend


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


@dataclass(frozen=True, eq=False)
class BlendDraft:
    blend: Blend
    rig: Rig
    options: Options

    def at(self, mix: Floats, fps: float, rows: range) -> tuple[Draft, list[Floats]]:
        """These frames, counted from 0. A loop runs on. Also for either end its bones' starts and
        ends [F, 2 B, 3] in the world.
        """
        blend, rig, frames = self.blend, self.rig, np.arange(max(rows.stop, 1))
        timing = blend.timing(mix, fps, frames)
        last = len((timing if blend.alignment.is_loop else blend.timing(mix, fps)).mix) - 1
        timing, shown = timing.frames(frames.clip(max=last)), np.array(rows).clip(min=0)
        mixed = blend.mixed(timing, None, fps, which=shown)
        stays = self.options.root_motion == "in-place"
        motion = mixed.motion.shifted(
            -mixed.motion.root_position * LEVEL if stays else -mixed.treadmill
        )
        clip = rig.write(motion, quat.mul(rig.rotations(motion), mixed.details))
        ghosts = [
            np.stack([ghost.starts, ghost.ends], axis=2).reshape(len(clip), -1, 3) * rig.scale
            + rig.floor_point
            for ghost in blend.ghosts(timing.frames(shown), mixed.yaw, motion)
        ]
        clip = carry_props(rig, clip, *mixed.props, blend.driven)
        return Draft(clip, blend.driven, self.options), ghosts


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
