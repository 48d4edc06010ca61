"""Some of a rig's own joints as a body, for a solve about what its `Body` leaves out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...body import loops
from ...body.body import Body, Motion
from ...body.rig import Rig
from ...core import quat
from ...core.arrays import LEVEL, Floats, Ints
from ...core.roles import Role
from .freedoms import Freedoms


@dataclass(frozen=True, eq=False)
class Linkage:
    """It rests as the rig's file has it, in the body's units."""

    rig: Rig
    joints: list[int]  # parents first
    motion: Motion

    @classmethod
    def of(cls, rig: Rig, needed: list[int], motion: Motion, rotations: Floats) -> "Linkage":
        """With the `needed` joints' ancestors. `rotations` are as `Rig.rotations` gives them."""
        tree, above = (
            rig.anatomy.tree,
            {j for joint in needed for j in rig.anatomy.tree.path(joint)},
        )
        joints = [joint for joint in tree.joints if joint in above]
        rest = (rig.original.rest - rig.floor_point) / rig.scale
        ends = rest[[(tree.children[joint] or [joint])[0] for joint in joints]]
        for bone, joint in enumerate(joints):
            if joint in rig.bone_of:
                ends[bone] = rest[joint] + rig.rest_vectors[rig.bone_of[joint]] / rig.scale
        parents = np.array([-1] + [joints.index(tree.parent[joint]) for joint in joints[1:]])
        body = Body(
            parents, rest[joints], ends, (Role("other"),) * len(joints), np.zeros(len(joints), bool)
        )
        own = quat.mul(rotations[:, joints], rig.rest_correction[joints])
        first = joints.index(rig.joints[0])
        posed = Motion(body, own, np.zeros((len(motion), 3)), motion.fps)
        return cls(rig, joints, posed.shifted(motion.starts[:, 0] - posed.starts[:, first]))

    def solved(self, solve: Callable[[Motion, Ints], Motion]) -> Motion:
        """`solve` gets a loop with a margin on either side, and the frame that each of those is."""
        count, cycle = len(self.motion), loops.cycle_length(self.motion)
        if not cycle:
            return solve(self.motion, np.arange(count))
        margin = loops.margin_frames(self.motion.fps)
        longer = loops.repeat(self.motion, cycle, -margin, cycle + margin + 1)
        travel = (longer.root_position[margin + cycle] - longer.root_position[margin]) * LEVEL
        found = solve(longer, np.arange(-margin, cycle + margin + 1) % cycle)
        return loops.close(found, margin, cycle, travel).frames(slice(margin, margin + count))

    def apply(self, solved: Motion, rotations: Floats) -> None:
        """Edit the rig's `rotations`. Every other joint goes with what carries it."""
        tree, changes = (
            self.rig.anatomy.tree,
            quat.mul(solved.rotations, quat.inverse(self.motion.rotations)),
        )
        carriers = {joint: bone for bone, joint in enumerate(self.joints)}
        for joint in tree.joints:
            carriers.setdefault(joint, carriers.get(tree.parent.get(joint, joint), 0))
        rotations[:, list(carriers)] = quat.mul(
            changes[:, list(carriers.values())], rotations[:, list(carriers)]
        )


def ball_joints(reference: Motion, bones: list[int], shift: float, turn: float) -> Freedoms:
    """With these tolerances."""
    axes = reference.matrices[:, bones, :, :3].swapaxes(2, 3).reshape(len(reference), -1, 3)
    return Freedoms(
        reference, np.repeat(bones, 3), axes, np.r_[[shift] * 3, [turn] * 3 * len(bones)]
    )
