"""An armature as a Skeleton, and its pose matrices as a Clip."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from bpy.types import Armature, Bone, Object

from ...errors import SataError
from ...motion.anatomy.names import read_names
from ...motion.anatomy.skin_bones import with_skin_on_its_joints
from ...motion.core import quat
from ...motion.core.annotations import Annotations
from ...motion.core.arrays import Bools, Floats, angle_between, cross, length, reject, unit
from ...motion.core.choice_axes import transformed
from ...motion.core.clip import Clip, Skeleton, check_limits
from ...motion.core.skin import NEUTRAL_BONE, SkinSample
from ..rigs.layout import RigLayout
from ..skin import Skin, moved, rigid_parts, skin_middle, weighted_skin
from ..stored.body_choice import choice_of
from ..stored.bone_annotations import annotations_of
from .scaling import PoseScale
from .skin_sample import sample_skin

_OFF_ORIGIN, _SOLES_MOVED = 0.1, 0.01  # of the height
_TAIL_ON_CHILD, _WRONG_UNIT = np.radians(17), 4.0  # the latter as a ratio


@dataclass(frozen=True, eq=False)
class Bones:
    """The bones of a body, parents first. The skeleton has these joints, and then the tips."""

    skeleton: Skeleton
    layout: RigLayout
    to_world: Floats  # [4, 4]
    rest: Floats  # [B, 4, 4] in the armature's space
    deforming: frozenset[str]  # of all the armature's bones, those that move a mesh, or may
    scale: PoseScale  # which the skeleton includes, and `rest` only where it mirrors

    @property
    def names(self) -> tuple[str, ...]:
        return self.skeleton.names[: len(self.rest)]

    def lowest(self, positions: Floats) -> Floats:
        """The height of the lowest flesh, for joints [..., J, 3]."""
        return positions[..., _flesh(self.skeleton), 2].min(axis=-1)

    def clip(self, matrices: Floats, fps: float) -> Clip:
        """From world matrices [F, B, 4, 4]."""
        if not np.isfinite(matrices).all():
            raise SataError(f"{self.skeleton.name} has a pose that is not a number.")
        rotations = quat.mul(
            orientation(matrices), quat.inverse(orientation(self.to_world @ self.rest))
        )
        positions, tips = matrices[..., :3, 3], slice(len(self.rest), None)
        owners = self.skeleton.parents[tips]
        ends = positions[:, owners] + quat.rotate(rotations[:, owners], self.skeleton.offsets[tips])
        rotations = np.concatenate([rotations, rotations[:, owners]], axis=1)
        return Clip(self.skeleton, rotations, np.concatenate([positions, ends], axis=1), fps)


def _flesh(skeleton: Skeleton) -> Bools:
    """[J] the joints at either end of a bone that moves a mesh, or all of them."""
    skinned = skeleton.skinned
    return (
        np.ones(len(skeleton), bool)
        if skinned is None
        else skinned | (skinned[skeleton.parents] & (skeleton.parents >= 0))
    )


def orientation(matrices: Floats) -> Floats:
    """The rotation of bone matrices [..., 4, 4], without their scale, shear or mirroring."""
    along = unit(matrices[..., :3, 1])
    across = unit(reject(matrices[..., :3, 0], along))
    return quat.from_matrix(np.stack([across, along, cross(across, along)], axis=-1))


def read_bones(
    armature: Object, layout: RigLayout, to_world: Floats, scale: PoseScale | None = None
) -> Bones:
    scale = scale or PoseScale()
    by_name = dict(cast("Armature", armature.data).bones.items())
    names = layout.parents_first()
    check_limits(armature.name, len(names), 1)
    if len(names) < 2 or abs(np.linalg.det(to_world[:3, :3])) < 1e-30:
        raise SataError(f"{armature.name} is no body: it needs two or more bones, and a size.")
    bones, index = [by_name[name] for name in names], {name: i for i, name in enumerate(names)}
    parents = [index.get(layout.body[name] or "", -1) for name in names]
    leaves = sorted(set(range(len(bones))) - set(parents))
    rest = np.array([bone.matrix_local for bone in bones])
    skin = {} if layout.is_whole_body else _skin(armature, list(by_name))
    unweighted = skin.pop(NEUTRAL_BONE, None)
    flesh = _flesh_offsets(bones, skin)
    tips = _tips(bones, leaves, flesh, skin, trust_tails=layout.is_whole_body)
    if unweighted is not None and (neutral := index.get(NEUTRAL_BONE)) is not None:
        flesh[neutral] = np.median(unweighted[:, :3], axis=0) - rest[neutral, :3, 3]
    plain, owners = np.concatenate([rest[:, :3, 3], tips]), names + [names[leaf] for leaf in leaves]
    scaled = np.array(list(map(scale.moved, owners, plain)))
    plain, points = (moved(each, to_world) for each in (plain, scaled))
    no_tips = [False] * len(leaves)
    skinned = [name in skin for name in names] if len(skin.keys() & names) > 1 else None
    middles = np.array(list(map(scale.moved, names, rest[:, :3, 3] + flesh)))
    flesh = (middles - scaled[: len(names)]) @ to_world[:3, :3].T
    rest = np.array(list(map(scale.mirrored, names, rest)))
    axes = orientation(to_world @ rest)
    # A rest pose that hangs from an origin on the floor, as a BVH file's does, stands up on it.
    origin, lowest = to_world[2, 3], plain[: len(bones), 2].min()
    is_off_origin = abs(lowest - origin) > _OFF_ORIGIN * np.ptp(plain[:, 2])
    is_sunk = is_off_origin and abs(origin) < 1e-4 and lowest < 0
    free = (name for name in layout.links.keys() - layout.gazes if not by_name[name].use_connect)
    movable = {layout.links[name].leader for name in free}
    skeleton = Skeleton(
        armature.name,
        (*names, *(f"{names[leaf]}_end" for leaf in leaves)),
        np.array(parents + leaves),
        points,
        movable=np.array([name in movable for name in names] + no_tips),
        skinned=None if skinned is None else np.array(skinned + no_tips),
        floor=0.0 if is_sunk and skinned is None else None,
        annotations=_annotations(armature, layout),
        is_bare=bool(is_off_origin and not (skin or layout.is_whole_body)),
        flesh=np.vstack([flesh, np.zeros((len(leaves), 3))]) if skinned else None,
        axes=np.vstack([axes, axes[leaves]]),
        is_mirrored=bool(np.linalg.det(to_world[:3, :3]) < 0),
        choice=transformed(choice_of(armature), to_world[:3, :3]),
        skin=_skin_sample(armature, layout, scale, to_world, points),
    )
    # Scaled hips would take the feet through the floor, which stays where it was.
    before, after = (each[_flesh(skeleton), 2].min() for each in (plain, points))
    if skeleton.floor is None and abs(before - after) > _SOLES_MOVED * np.ptp(plain[:, 2]):
        skeleton = replace(skeleton, floor=float(before))
    deforming = skin or [
        name for name, bone in by_name.items() if bone.use_deform and layout.is_whole_body
    ]
    skeleton = with_skin_on_its_joints(skeleton)
    return Bones(skeleton, layout, to_world, rest, frozenset(deforming), scale)


def _skin_sample(
    armature: Object, layout: RigLayout, scale: PoseScale, to_world: Floats, joints: Floats
) -> SkinSample | None:
    points, owners, weights = sample_skin(armature, layout)
    if not len(points):
        return None
    matrices = to_world @ np.array(
        [scale.changes.get(name, np.eye(4)) for name in layout.parents_first()]
    )
    blended = np.einsum("vk,vkij->vij", weights, matrices[owners, :3])
    placed = np.einsum("vij,vj->vi", blended[..., :3], points) + blended[..., 3]
    return SkinSample(owners, weights, placed[:, None] - joints[owners])


def _annotations(armature: Object, layout: RigLayout) -> Annotations:
    """A preset may name a control, which then speaks for the bone that it moves."""
    notes = annotations_of(armature)
    meant = {bone: note for name, note in notes.items() if (bone := layout.body_bone(name))}
    return meant | {name: note for name, note in notes.items() if name in layout.body}


def _skin(armature: Object, names: list[str]) -> Skin:
    """A mesh that hangs from a socket is a prop, and no part of the body."""
    sockets = {
        name for name, hint in zip(names, read_names(names), strict=True) if hint.says("helper")
    }
    parts = {name: points for name, points in rigid_parts(armature).items() if name not in sockets}
    return parts | weighted_skin(armature)


def _flesh_offsets(bones: list[Bone], skin: Skin) -> Floats:
    """[B, 3] from each head to the middle of its skin."""
    heads, offsets = np.array([bone.head_local for bone in bones]), np.zeros((len(bones), 3))
    for row, bone in enumerate(bones):
        if bone.name in skin and (middle := skin_middle(heads[row], skin[bone.name])) is not None:
            offsets[row] = middle - heads[row]
    return offsets


def _tips(
    bones: list[Bone], leaves: list[int], flesh: Floats, skin: Skin, *, trust_tails: bool
) -> Floats:
    """Where each last bone ends. Importers often point tails anywhere, so the skin comes first."""
    links = [(bone, bone.children[0]) for bone in bones if len(bone.children) == 1]
    tails = np.array([bone.tail_local - bone.head_local for bone, _ in links]).reshape(-1, 3)
    steps = np.array([child.head_local - bone.head_local for bone, child in links]).reshape(-1, 3)
    tails, steps, unit_length = tails[length(steps) > 1e-6], steps[length(steps) > 1e-6], 1.0
    if len(steps) and not trust_tails:
        trust_tails = bool(np.median(angle_between(tails, steps)) < _TAIL_ON_CHILD)
        ratio = float(np.median(length(tails) / length(steps)))  # an importer may drop a scale
        unit_length = ratio if max(ratio, 1 / ratio) > _WRONG_UNIT else 1.0
    tips = []
    for leaf in leaves:
        bone, head = bones[leaf], np.array(bones[leaf].head_local)
        has_flesh_nearby = bone.parent is not None and bone.parent.name in skin
        use_tail = (trust_tails or not len(steps)) and (bone.name in skin or not has_flesh_nearby)
        tail = (np.array(bone.tail_local) - head) / unit_length * use_tail
        tips.append(head + (2 * flesh[leaf] if flesh[leaf].any() else tail))
    return np.array(tips)
