"""A few frames of a blend at any mix, without the network or the solve."""

from dataclasses import dataclass

import numpy as np

from ..body.rig import Rig
from ..core import quat
from ..core.arrays import LEVEL, Floats
from ..core.options import Options
from ..retarget.draft import Draft
from ..retarget.polish.props import carry_props
from .mixing import Blend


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
