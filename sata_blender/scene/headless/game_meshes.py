"""A character's meshes, each skinned to the one skeleton that an engine gets."""

from dataclasses import dataclass
from typing import Any

import bpy
from mathutils import Matrix

from ..skin import holding_bone
from .game_bones import GameBones


@dataclass(frozen=True, eq=False)
class GameMesh:
    name: str
    mesh: Any  # in the world
    notes: list[str]


def gather(parts: set[Any], bones: GameBones) -> list[GameMesh]:
    """With all armatures at rest. A rigid part is weighted to its bone, and an empty that hangs
    from a bone becomes a socket.
    """
    armatures, found = [part for part in parts if part.pose], []
    for part in sorted(parts.difference(armatures), key=lambda each: each.name):
        holders = [bones.bone_for(rig, n) for rig in armatures if (n := holding_bone(part, rig))]
        if part.type == "EMPTY":
            if holders and not part.children:
                bones.attach(part.name, holders[0], part.matrix_world)
        elif copy := _plain_copy(part):
            deformers = (m.object for m in part.modifiers if m.type == "ARMATURE")
            deformer = next(deformers, None) or part.find_armature()
            _weigh(copy, bones, deformer, [*holders, bones.root][0])
            found.append(GameMesh(part.name, copy, _notes(part)))
    return found


def _has_shape_keys(part: Any) -> bool:
    return part.type == "MESH" and part.data.shape_keys is not None


def _notes(part: Any) -> list[str]:
    left = [m.name for m in part.modifiers if m.type != "ARMATURE" and m.show_viewport]
    why = f"Check {part.name}: it has shape keys, so it went out without its modifier"
    return [f"{why} {name}" for name in left if _has_shape_keys(part)]


def _plain_copy(part: Any) -> Any:
    """An object with no modifiers or parent. None if it has no vertices."""
    if _has_shape_keys(part):
        mesh = part.data.copy()
        mesh.shape_keys.animation_data_clear()
    else:
        graph = bpy.context.evaluated_depsgraph_get()
        mesh = bpy.data.meshes.new_from_object(
            part.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
        )
    for index, slot in enumerate(part.material_slots[: len(mesh.materials)]):
        mesh.materials[index] = slot.material
    mesh.transform(part.matrix_world, shape_keys=True)
    if part.matrix_world.is_negative:
        mesh.flip_normals()
    return bpy.data.objects.new("Mesh", mesh) if len(mesh.vertices) else None


def _weigh(copy: Any, bones: GameBones, deformer: Any, holder: str) -> None:
    """Whatever no bone moves goes with `holder`."""
    own = deformer.data.bones if deformer else {}
    for group in list(copy.vertex_groups):
        is_used = group.name in own and own[group.name].use_deform
        if not is_used or (deformer == bones.deformer and group.name not in bones.bones):
            copy.vertex_groups.remove(group)
    for group in copy.vertex_groups:
        group.name = bones.bone_for(deformer, group.name)
    if loose := [v.index for v in copy.data.vertices if not any(m.weight for m in v.groups)]:
        group = copy.vertex_groups.get(holder) or copy.vertex_groups.new(name=holder)
        group.add(loose, 1.0, "REPLACE")


def bind(found: GameMesh, armature: Any, to_armature: Matrix) -> None:
    part = found.mesh
    part.name = part.data.name = found.name
    part.data.transform(to_armature, shape_keys=True)
    part.parent, part.modifiers.new("Armature", "ARMATURE").object = armature, armature
    bpy.context.scene.collection.objects.link(part)
