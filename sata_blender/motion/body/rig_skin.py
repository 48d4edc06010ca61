"""Which of a rig's mesh and joints are the firm body. Hair, cloth, ears and props are not."""

from weakref import WeakKeyDictionary

import numpy as np

from ..core import quat
from ..core.arrays import Floats, Ints, length, unit
from ..core.skin import is_loose_bone
from .attachments import is_shell
from .rig import Rig
from .skin_proxy import SkinProxy
from .surface import Surface

# In body sizes.
_FAR_FROM_FACE = 0.15
_STRAND = 0.1  # a longer chain of bones that are no part of the body swings freely
_SOLE_OFF_JOINTS, _OFF_ITS_BONE = 0.15, 0.5
_COVERED = 0.5  # a smaller mesh, such as a hat, is no skin
_last: WeakKeyDictionary[Rig, tuple[Floats, SkinProxy]] = WeakKeyDictionary()  # with its curls


def skin_of(rig: Rig, rotations: Floats | None = None) -> SkinProxy:
    """`rotations` [J, 4] are a pose, as `Rig.rotations` gives it, for the shape of the hands."""
    curls = _curls(rig, rotations)
    if rig not in _last or not np.array_equal(_last[rig][0], curls):
        local, places = _on_their_bones(rig, curls)
        surface = _mesh(rig, local, places) or Surface.standard(rig.body, _carried(rig, places))
        modelled = quat.inverse(quat.mul(rig.stance, rig.rest_correction[rig.joints]))
        _last[rig] = curls, SkinProxy(rig.body, surface, modelled)
    return _last[rig][1]


def _curls(rig: Rig, rotations: Floats | None) -> Floats:
    """[J, 4] each finger bone as its hand sees it. It is rounded, so that clips share a skin."""
    curls = quat.identity(len(rig.skeleton))
    if rotations is not None:
        digits = [joint for joint, role in enumerate(rig.anatomy.roles) if role.chain == "finger"]
        own = quat.relative(rotations[rig.joints[rig.drivers[digits]]], rotations[digits])
        curls[digits] = unit(own.round(2))
    return curls


def bones_of(rig: Rig) -> SkinProxy:
    """Without any flesh."""
    return SkinProxy(
        rig.body,
        Surface.of_bones(rig.body, _carried(rig, _on_their_bones(rig, _curls(rig, None))[1])),
    )


def _on_their_bones(rig: Rig, curls: Floats) -> tuple[Floats, Floats]:
    """Each joint's rotation [J, 4] from its rest, and its place [J, 3] from its bone's start.

    Both are with that bone in the stance.
    """
    tree, count = rig.anatomy.tree, len(rig.skeleton)
    local, places = quat.identity(count), np.zeros((count, 3))
    bones = rig.drivers[tree.joints]
    local[tree.joints] = quat.mul(rig.stance[bones], curls[tree.joints])
    rest, parents = rig.skeleton.rest / rig.scale, [tree.parent.get(j, j) for j in tree.joints]
    places[tree.joints] = rig.joint_places[bones] + quat.rotate(
        rig.stance[bones], rest[tree.joints] - rest[rig.joints[bones]]
    )
    steps = quat.rotate(local[parents], rest[tree.joints] - rest[parents])
    for joint, parent, step in zip(tree.joints, parents, steps, strict=True):
        if rig.anatomy.roles[parent].chain == "finger":
            places[joint] = places[parent] + step
    return local, places


def _mesh(rig: Rig, local: Floats, places: Floats) -> Surface | None:
    if not (skin := rig.original.skin):
        return None
    bones = drivers_of(rig)[skin.joints]
    kept = bones[:, 0] >= 0
    bones, weights = bones[kept], skin.weights[kept] * (bones[kept] >= 0)
    bones = np.where(bones < 0, bones[:, :1], bones)
    joints = np.where(weights > 0, skin.joints[kept], skin.joints[kept, :1])
    offsets = quat.rotate(quat.mul(local, rig.rest_correction)[joints], skin.offsets[kept])
    offsets = offsets / rig.scale + places[joints]
    found = Surface.of_mesh(rig.body, bones, weights / weights.sum(axis=1, keepdims=True), offsets)
    if not len(found.points) or (size := np.ptp(found.points, axis=0).max()) < _COVERED:
        return None
    soles = [
        found.points[np.isin(found.owners, leg.sole), 2].min(initial=np.inf)
        for leg in rig.body.legs
    ]
    has_soles = np.isfinite(soles).all() and abs(min(soles, default=0)) < _SOLE_OFF_JOINTS
    is_on_its_bones = np.median(length(found.offsets[:, 0])) < _OFF_ITS_BONE * max(size, 1)
    return found if has_soles and is_on_its_bones else None


def drivers_of(rig: Rig) -> Ints:
    """[J] the bone that carries each joint, or -1 if it is loose or no part of the body."""
    tree, drivers = rig.anatomy.tree, np.full(len(rig.skeleton), -1)
    for joint in tree.joints:
        parent = tree.parent.get(joint)
        is_loose = rig.anatomy.roles[joint].chain in ("other", "face") and (
            (parent is not None and drivers[parent] < 0) or _swings(rig, joint)
        )
        drivers[joint] = (
            -1 if is_loose and not rig.bone_of.keys() & tree.below(joint) else rig.driver(joint)
        )
    return drivers


def _swings(rig: Rig, joint: int) -> bool:
    """A lone bone, such as a belly's, is flesh, but for a tail's feathers."""
    tree, is_face = rig.anatomy.tree, rig.anatomy.roles[joint].chain == "face"
    bones = tree.bones(tree.below(joint))
    is_strand = len(bones) > 1 + is_face and len(bones) == len(tree.longest_path(joint)) - 1
    is_strand |= rig.body.roles[rig.driver(joint)].chain == "tail"
    is_long = tree.reach[joint] * rig.anatomy.size > _STRAND * rig.scale
    return is_loose_bone(rig.skeleton.names[joint]) or (
        is_strand and is_long and not _is_shell(rig, bones)
    )


def _is_shell(rig: Rig, joints: list[int]) -> bool:
    """A creature's bulky part is firm, however many bones it has. A humanoid's may be hair."""
    if rig.body.has_upright_chest or not (skin := rig.original.skin):
        return False
    return is_shell([rig.original.rest[joint] + skin.around(joint) for joint in joints])


def _carried(rig: Rig, places: Floats) -> list[Floats]:
    """For each bone, the other joints that it carries, from its start in the stance."""
    tree, drivers, body = rig.anatomy.tree, drivers_of(rig), rig.body
    joints = np.array([j for j in tree.joints if j not in rig.bone_of and drivers[j] >= 0], int)
    bones, chains = drivers[joints], np.array([rig.anatomy.roles[j].chain for j in joints], str)
    offsets = (tree.points[joints] - tree.points[rig.joints[bones]]) * rig.anatomy.size / rig.scale
    offsets = quat.rotate(quat.mul(rig.stance[bones], quat.yaw(rig.anatomy.facing)), offsets)
    offsets += rig.joint_places[bones]
    offsets = np.where((chains == "finger")[:, None], places[joints], offsets)
    # Without a mesh, nothing tells flesh from markers and cloth.
    is_firm = (chains != "other") & ((chains != "face") | (length(offsets) < _FAR_FROM_FACE))
    is_firm &= length(offsets - body.vectors[bones]) > 1e-6  # the bone has its own end
    return [offsets[is_firm & (bones == bone)] for bone in range(len(body))]
