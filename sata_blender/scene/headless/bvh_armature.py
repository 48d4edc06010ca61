"""Armatures from BVH's skeletons and clips, and back. The files go through `motion.files.bvh`."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...motion.core import quat
from ...motion.core.arrays import UP, Floats, length
from ...motion.core.clip import Clip, Skeleton
from ..read import sampling
from ..read.armature import orientation, read_bones
from ..rigs.layout import RigLayout
from ..tasks import finish
from ..write import keyframes
from ..write.channels import Channel, location, rotation

_STILL = 1e-4  # in body sizes
_SHORTEST_BONE = 0.002  # in body sizes; Blender drops a bone that has no length


class ImportedRig:
    def __init__(self, skeleton: Skeleton, name: str) -> None:
        self.armature: Any = bpy.data.objects.new(
            _storable(name), bpy.data.armatures.new(_storable(name))
        )
        self._skeleton, self._size = skeleton, float(np.ptp(skeleton.rest, axis=0).max())
        bpy.context.scene.collection.objects.link(self.armature)
        bpy.context.view_layer.objects.active = self.armature
        bpy.ops.object.mode_set(mode="EDIT")
        bones = self.armature.data.edit_bones
        self._names: dict[int, str] = {}  # Blender shortens some, and numbers twins
        for joint, below in enumerate(skeleton.children):
            if below:
                bone, along = (
                    bones.new(_storable(skeleton.names[joint])),
                    skeleton.offsets[below].mean(axis=0),
                )
                along = (
                    along
                    if length(along) > _SHORTEST_BONE * self._size
                    else UP * _SHORTEST_BONE * self._size
                )
                bone.head, bone.tail = skeleton.rest[joint], skeleton.rest[joint] + along
                bone.parent = bones.get(self._names.get(int(skeleton.parents[joint]), ""))
                self._names[joint] = bone.name
        bpy.ops.object.mode_set(mode="OBJECT")

    def action(
        self,
        name: str,
        clip: Clip,
        frames: Floats,
        travel: Floats | None = None,
        tolerance: float = 0.0,
    ) -> Action:
        """`travel` [F, 3] is for the object to make."""
        rotations, offsets = clip.to_local()
        keys = [] if travel is None else [Channel("Object Transforms", "location", travel)]
        for joint, bone_name in self._names.items():
            bone = self.armature.pose.bones[bone_name]
            axes = np.array(bone.bone.matrix_local.to_quaternion())
            keys.append(rotation(bone, quat.mul(quat.relative(axes, rotations[:, joint]), axes)))
            if self._skeleton.can_move(joint):
                shifts = offsets[:, joint] - self._skeleton.offsets[joint]
                keys.append(location(bone, quat.rotate(quat.inverse(axes), shifts), self._size))
        action = bpy.data.actions.new(_storable(name))
        action.use_fake_user = True
        armature: Object = self.armature
        finish(keyframes.write_curves(lambda: (action, armature), keys, frames, tolerance))
        return action

    def played(self, action: Action, frames: Floats) -> Clip:
        """What Blender makes of the action, on the skeleton's own joints."""
        joints, names, skeleton = list(self._names), list(self._names.values()), self._skeleton
        scene: Any = bpy.context.scene
        places, poses = finish(
            sampling.read_poses(lambda: (self.armature, action, scene), frames, names)
        )
        world, rest = (
            np.matmul(places[:, None], poses),
            np.array([self.armature.data.bones[n].matrix_local for n in names]),
        )
        rotations, positions = (
            quat.identity(len(frames), len(skeleton)),
            np.zeros((len(frames), len(skeleton), 3)),
        )
        rotations[:, joints] = quat.mul(orientation(world), quat.inverse(orientation(rest)))
        positions[:, joints] = world[..., :3, 3]
        return Clip(skeleton, rotations, positions, 1.0)


def clip_of_all_bones(armature: Any) -> Clip:
    """What it plays, in the world. Blender's own BVH exporter ignores the object's transform."""
    scene: Any = bpy.context.scene
    parents = {bone.name: bone.parent and bone.parent.name for bone in armature.pose.bones}
    layout, (start, end) = (
        RigLayout(parents, set(), is_whole_body=True),
        armature.animation_data.action.frame_range,
    )
    frames = np.arange(round(start), round(end) + 1.0)
    places, poses = finish(
        sampling.read_poses(lambda: (armature, None, scene), frames, layout.parents_first())
    )
    clip = read_bones(armature, layout, places[0]).clip(
        np.matmul(places[:, None], poses), scene.render.fps / scene.render.fps_base
    )
    skeleton = clip.skeleton
    shifts = (
        length(clip.to_local()[1] - skeleton.offsets).max(axis=0)
        / np.ptp(skeleton.rest, axis=0).max()
    )
    return replace(
        clip, skeleton=replace(skeleton, movable=(shifts > _STILL) | (skeleton.parents < 0))
    )


def _storable(name: str) -> str:
    """Blender holds UTF-8 alone."""
    return name.encode(errors="backslashreplace").decode()
