"""A copy of a large rig with only the bones that matter, which Blender evaluates much faster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Scene

from ..evaluation import scene_with
from ..stored import restoring
from ..tasks import Handle
from .dependencies import bone_in, reached, upstream
from .layout import ik_chain

_FEWEST_DROPPED = 200  # bones, which repay the making of it


@contextmanager
def excerpt(find: Callable[[], tuple[Any, Scene]], names: set[str]) -> Iterator[Callable[[], Any]]:
    """Gives a way to find an armature on which the named bones are posed as on the one found.

    A copy is in no scene, so it is neither seen nor saved between two slices of work.
    """
    armature, scene = find()
    kept = _needed(armature, names)
    if len(armature.pose.bones) - len(kept) < _FEWEST_DROPPED or _reads_bends(armature, kept):
        yield lambda: find()[0]
        return
    copy = armature.copy()
    copy.data, copy.hide_viewport = armature.data.copy(), False
    handles = Handle(copy, "objects", is_in_a_scene=False), Handle(copy.data, "armatures")
    try:
        restoring.restore_on(copy, armature)
        _keep_only(copy, kept, scene)
        yield handles[0]
    finally:
        for handle in handles:
            handle.remove()


def _needed(armature: Any, names: set[str]) -> set[str]:
    """Beside all that is upstream: the bones that hold an IK chain, a space or a switch."""
    edges = upstream(armature)
    for bone in armature.pose.bones:
        for constraint in bone.constraints:
            edges[bone.name] |= {constraint.space_subtarget} & edges.keys()
            solved = ik_chain(bone, constraint) if constraint.type == "IK" else []
            for each in bone.parent_recursive if constraint.type == "SPLINE_IK" else solved:
                edges[each.name].add(bone.name)
    loose = set[str]()  # what the object's own drivers read
    for curve in armature.animation_data.drivers if armature.animation_data else ():
        targets = (target for variable in curve.driver.variables for target in variable.targets)
        read = {target.bone_target or bone_in(target.data_path) for target in targets}
        edges.get(bone_in(curve.data_path), loose).update(read & edges.keys())
    return reached(edges, names | loose)


def _reads_bends(armature: Any, names: set[str]) -> bool:
    """A bendy bone's shape depends on further bones and drivers."""
    return any(
        armature.data.bones[reader.subtarget].bbone_segments > 1
        for name in names
        for constraint in armature.pose.bones[name].constraints
        if constraint.type == "ARMATURE" or getattr(constraint, "use_bbone_shape", False)
        for reader in getattr(constraint, "targets", [constraint])
        if reader.subtarget in names
    )


def _keep_only(copy: Any, names: set[str], like: Scene) -> None:
    if animation := copy.animation_data:
        animation.action, animation.use_nla = None, False
        for curve in list(animation.drivers):
            if (bone := bone_in(curve.data_path)) and bone not in names:
                animation.drivers.remove(curve)
    copy.data.animation_data_clear()
    with scene_with(copy, like) as scene:
        layer = scene.view_layers[0]
        layer.objects.active = copy
        with bpy.context.temp_override(scene=scene, view_layer=layer, active_object=copy):
            bpy.ops.object.mode_set(mode="EDIT")  # the only way to remove a bone
            for bone in list(bones := copy.data.edit_bones):
                if bone.name in names:
                    bone.bbone_segments = 1
                else:
                    bones.remove(bone)
            bpy.ops.object.mode_set(mode="OBJECT")
