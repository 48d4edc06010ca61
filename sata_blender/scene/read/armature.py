"""An armature as a Skeleton, and its pose matrices as a Clip."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from bpy.types import Armature, Bone, Object

from ...errors import SataError
from ...motion.anatomy.names import read_names
from ...motion.core import quat
from ...motion.core.annotations import Annotations
from ...motion.core.arrays import Bools, Floats, angle_between, cross, length, reject, unit
from ...motion.core.clip import Clip, Skeleton, check_limits
from ..rigs.layout import RigLayout
from ..stored.bone_annotations import annotations_of
from .scaling import PoseScale
from .skin import skin_points, skin_tip

_OFF_ORIGIN, _SOLES_MOVED = 0.1, 0.01  # of the height


@dataclass(frozen=True, eq=False)
class Bones:
    """The bones of a body, parents first. The skeleton has these joints, and then the tips."""

    skeleton: Skeleton
    layout: RigLayout
    to_world: Floats  # [4, 4]
    rest: Floats  # [B, 4, 4] in the armature's space
    scale: PoseScale  # which the skeleton includes, and `rest` does not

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
    skin = {} if layout.is_whole_body else skin_points(armature)
    tips = _tips(bones, leaves, skin, trust_tails=layout.is_whole_body)
    plain, owners = np.concatenate([rest[:, :3, 3], tips]), names + [names[leaf] for leaf in leaves]
    scaled = np.array(list(map(scale.moved, owners, plain)))
    plain, points = (each @ to_world[:3, :3].T + to_world[:3, 3] for each in (plain, scaled))
    no_tips = [False] * len(leaves)
    skinned = None if layout.is_whole_body else _skinned(armature, bones, skin)
    # A rest pose that hangs from an origin on the floor, as a BVH file's does, stands up on it.
    origin, lowest = to_world[2, 3], plain[: len(bones), 2].min()
    is_off_origin = abs(lowest - origin) > _OFF_ORIGIN * np.ptp(plain[:, 2])
    is_sunk = is_off_origin and abs(origin) < 1e-4 and lowest < 0
    movable = {link.leader for name, link in layout.links.items() if not by_name[name].use_connect}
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
    )
    # Scaled hips would take the feet through the floor, which stays where it was.
    before, after = (each[_flesh(skeleton), 2].min() for each in (plain, points))
    if skeleton.floor is None and abs(before - after) > _SOLES_MOVED * np.ptp(plain[:, 2]):
        skeleton = replace(skeleton, floor=float(before))
    return Bones(skeleton, layout, to_world, rest, scale)


def _annotations(armature: Object, layout: RigLayout) -> Annotations:
    """A preset may name a control, which then speaks for the bone that it moves."""
    notes = annotations_of(armature)
    meant = {bone: note for name, note in notes.items() if (bone := layout.body_bone(name))}
    return meant | {name: note for name, note in notes.items() if name in layout.body}


def _skinned(armature: Object, bones: list[Bone], skin: dict[str, Floats]) -> list[bool] | None:
    """Which bones move a mesh; None where too few do for that to say what the body is."""
    holders = {
        c.parent_bone for c in armature.children if c.parent_type == "BONE" and c.type == "MESH"
    }
    hints = read_names([bone.name for bone in bones])
    skinned = [
        (bone.use_deform and bone.name in skin)
        or (bone.name in holders and not hint.says("helper"))
        for bone, hint in zip(bones, hints, strict=True)
    ]
    return skinned if sum(skinned) > max(0.4 * sum(bone.use_deform for bone in bones), 1) else None


def _tips(
    bones: list[Bone], leaves: list[int], skin: dict[str, Floats], *, trust_tails: bool
) -> Floats:
    """Where each last bone ends. Importers often point tails anywhere, so the skin comes first."""
    links = [(bone, bone.children[0]) for bone in bones if len(bone.children) == 1]
    tails = np.array([bone.tail_local - bone.head_local for bone, _ in links]).reshape(-1, 3)
    steps = np.array([child.head_local - bone.head_local for bone, child in links]).reshape(-1, 3)
    misses = angle_between(tails, steps)[length(steps) > 1e-6]
    trust_tails = trust_tails or not len(misses) or bool(np.median(misses) < 0.3)
    tips = []
    for bone in (bones[leaf] for leaf in leaves):
        head = np.array(bone.head_local)
        tip = skin_tip(head, skin[bone.name]) if bone.name in skin else None
        has_flesh_nearby = bone.parent is not None and bone.parent.name in skin
        use_tail = trust_tails and (bone.name in skin or not has_flesh_nearby)
        tips.append(tip if tip is not None else np.array(bone.tail_local) if use_tail else head)
    return np.array(tips)
