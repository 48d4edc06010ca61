"""An armature as a Skeleton, and its pose matrices as a Clip."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from bpy.types import Armature, Bone, Object

from ..errors import SataError
from ..motion import quat
from ..motion.anatomy.names import read_names
from ..motion.arrays import Floats, Ints, angle_between, cross, length, reject, unit
from ..motion.clip import Clip, Skeleton, check_limits
from .skin import skin_points, skin_tip

_COPIED_BONES = 10


@dataclass(frozen=True, eq=False)
class Bones:
    """An armature's bones, parents first. The skeleton has these joints, and then the tips."""

    skeleton: Skeleton
    to_world: Floats  # [4, 4]
    rest: Floats  # [B, 4, 4] in the armature's space
    pose_order: Ints  # [B] each bone's place in `pose.bones`

    @property
    def names(self) -> tuple[str, ...]:
        return self.skeleton.names[: len(self.rest)]

    def clip(self, matrices: Floats, fps: float) -> Clip:
        """From world matrices [F, B, 4, 4] in the order of `pose.bones`."""
        matrices = matrices[:, self.pose_order]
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


def orientation(matrices: Floats) -> Floats:
    """The turn of bone matrices [..., 4, 4], without their scale, shear or mirroring."""
    along = unit(matrices[..., :3, 1])
    across = unit(reject(matrices[..., :3, 0], along))
    return quat.from_matrix(np.stack([across, along, cross(across, along)], axis=-1))


def bones_of(armature: Object) -> list[Bone]:
    ordered = [bone for bone in cast("Armature", armature.data).bones if bone.parent is None]
    for bone in ordered:
        ordered += bone.children
    return ordered


def is_control_rig(armature: Object) -> bool:
    """Whether it holds the body several times over, one set of bones copying another."""
    copies = (
        constraint
        for bone in armature.pose.bones
        for constraint in bone.constraints
        if constraint.type == "COPY_TRANSFORMS" and getattr(constraint, "target", None) == armature
    )
    return sum(1 for _ in copies) >= _COPIED_BONES


def read_bones(armature: Object, to_world: Floats) -> Bones:
    bones = bones_of(armature)
    check_limits(armature.name, len(bones), 1)
    if len(bones) < 2 or abs(np.linalg.det(to_world[:3, :3])) < 1e-30:
        raise SataError(f"{armature.name} is no body: it needs two or more bones, and a size.")
    index = {bone.name: place for place, bone in enumerate(bones)}
    parents = [index[bone.parent.name] if bone.parent else -1 for bone in bones]
    leaves = sorted(set(range(len(bones))) - set(parents))
    rest = np.array([bone.matrix_local for bone in bones])
    skin = skin_points(armature)
    tips = _tips(bones, leaves, skin)
    points = np.concatenate([rest[:, :3, 3], tips]) @ to_world[:3, :3].T + to_world[:3, 3]
    no_tips = [False] * len(leaves)
    skinned = _skinned(armature, bones, skin)
    # A rest pose that hangs from an origin on the floor, as a BVH file's does, stands up on it.
    origin, lowest = to_world[2, 3], points[: len(bones), 2].min()
    is_sunk = abs(origin) < 1e-4 and lowest < -0.1 * np.ptp(points[:, 2])
    skeleton = Skeleton(
        armature.name,
        (*index, *(f"{bones[leaf].name}_end" for leaf in leaves)),
        np.array(parents + leaves),
        points,
        movable=np.array([not bone.use_connect for bone in bones] + no_tips),
        skinned=None if skinned is None else np.array(skinned + no_tips),
        floor=0.0 if is_sunk and skinned is None else None,
    )
    order = {bone.name: place for place, bone in enumerate(armature.pose.bones)}
    return Bones(skeleton, to_world, rest, np.array([order[name] for name in index]))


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


def _tips(bones: list[Bone], leaves: list[int], skin: dict[str, Floats]) -> Floats:
    """Where each last bone ends. Importers often point tails anywhere, so the skin comes first."""
    links = [(bone, bone.children[0]) for bone in bones if len(bone.children) == 1]
    tails = np.array([bone.tail_local - bone.head_local for bone, _ in links]).reshape(-1, 3)
    steps = np.array([child.head_local - bone.head_local for bone, child in links]).reshape(-1, 3)
    misses = angle_between(tails, steps)[length(steps) > 1e-6]
    trust_tails = not len(misses) or np.median(misses) < 0.3
    tips = []
    for bone in (bones[leaf] for leaf in leaves):
        head = np.array(bone.head_local)
        tip = skin_tip(head, skin[bone.name]) if bone.name in skin else None
        has_flesh_nearby = bone.parent is not None and bone.parent.name in skin
        use_tail = trust_tails and (bone.name in skin or not has_flesh_nearby)
        tips.append(tip if tip is not None else np.array(bone.tail_local) if use_tail else head)
    return np.array(tips)
