"""Scale in a pose. A target keeps the size that it was given, and a source is read at one size."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...motion.core.arrays import Floats, length, unit
from .. import compat
from ..evaluation import evaluation_copy
from ..posing import clear_pose
from ..rigs.layout import RigLayout

_SAME_SIZE = 0.02  # as a share
_SIZES = 0.1, 10.0  # beyond these, a scale hides a bone and does not size it
_VANISHED = 1e-3  # of its largest size
_SAMPLED_BONES = 15


@dataclass(frozen=True, eq=False)
class PoseScale:
    """The scales that an armature's bones hold, and what those do to its rest pose."""

    held: dict[str, Floats] = field(default_factory=dict)  # [3] for each bone that is scaled
    changes: dict[str, Floats] = field(default_factory=dict)  # [4, 4] in the armature's space

    @classmethod
    def of(cls, armature: Any, layout: RigLayout, scene: Any) -> "PoseScale":
        return cls._holding(armature, _held_scales(armature, layout), scene)

    @classmethod
    def mirroring(cls, armature: Any, layout: RigLayout, scene: Any) -> "PoseScale":
        """Only the signs, for a source, whose size is found from its frames."""
        held = _held_scales(armature, layout).items()
        return cls._holding(armature, {n: np.sign(s) for n, s in held if s.min() < 0}, scene)

    @classmethod
    def _holding(cls, armature: Any, held: dict[str, Floats], scene: Any) -> "PoseScale":
        if not held:
            return cls()
        plain, scaled = (_unposed(armature, scales, scene) for scales in ({}, held))
        changes = scaled @ np.linalg.pinv(plain)
        return cls(held, dict(zip(armature.pose.bones.keys(), changes, strict=True)))

    def moved(self, name: str, point: Floats) -> Floats:
        """Where a point of the bone's rest pose goes."""
        change = self.changes.get(name)
        return point if change is None else change[:3, :3] @ point + change[:3, 3]

    def mirrored(self, name: str, rest: Floats, *, own: bool = True) -> Floats:
        """The bone's matrix [4, 4] with any mirroring, or without its `own`."""
        if not any(scale.min() < 0 for scale in self.held.values()):
            return rest
        signs = 1.0 if own else np.append(np.sign(self.held.get(name, np.ones(3))), 1)
        return self.changes[name] @ rest * signs

    def inherited(self, name: str) -> float:
        """The scale in which the bone's location counts. It is negative under a mirror."""
        if name not in self.changes:
            return 1.0
        volume = np.linalg.det(self.changes[name][:3, :3]) / np.prod(self.held.get(name, 1.0))
        return float(np.cbrt(volume)) or 1.0


def _held_scales(armature: Any, layout: RigLayout) -> dict[str, Floats]:
    """A scale that the playing action varies is squash and stretch, and no size."""
    scales = {
        bone.name: np.array(bone.scale)
        for bone in armature.pose.bones
        if max(abs(each - 1) for each in bone.scale) > 1e-3 and bone.name not in layout.stretchers
        if _SIZES[0] <= min(map(abs, bone.scale)) and max(map(abs, bone.scale)) <= _SIZES[1]
    }
    paths = {armature.pose.bones[name].path_from_id("scale"): name for name in scales}
    for curve in compat.playing_curves(armature) if scales else []:
        values = [key.co.y for key in curve.keyframe_points] if curve.data_path in paths else []
        if values and np.ptp(values) > _SAME_SIZE * max(map(abs, values)):
            scales.pop(paths[curve.data_path], None)
    return scales


def _unposed(armature: Any, scales: dict[str, Floats], scene: Any) -> Floats:
    """[B, 4, 4] with these scales alone. Constraints pass scale on, so Blender works it out."""
    with evaluation_copy(armature, None, scene) as (stage, copy):
        clear_pose(copy)
        if copy.animation_data:
            copy.animation_data.action, copy.animation_data.use_nla = None, False
        for bone in copy.pose.bones:
            bone.scale = scales.get(bone.name, (1, 1, 1))
            for constraint in (c for c in bone.constraints if c.type == "IK"):
                constraint.enabled = False
        stage.frame_set(0)
        posed = copy.evaluated_get(stage.view_layers[0].depsgraph)
        return np.array([bone.matrix for bone in posed.pose.bones])


def at_one_size(places: Floats, poses: Floats) -> tuple[Floats, Floats, bool]:
    """A source at its usual size all through, from its object's matrices [F, 4, 4] and its bones'
    [F, B, 4, 4]. Returns the matrix of its rest pose, the bones' in the world, and whether its
    bones make it another size than its rest pose.
    """
    world = np.matmul(places[:, None], poses)
    sizes = np.median(_size(world[:, :: -(-world.shape[1] // _SAMPLED_BONES)]), axis=1)
    if not len(shown := np.flatnonzero(sizes > _VANISHED * sizes.max())):
        return places[0], world, False
    usual = float(np.median(sizes[shown]))
    if np.ptp(sizes) > _SAME_SIZE * usual:
        nearest = shown[np.searchsorted(shown, np.arange(len(sizes))).clip(max=len(shown) - 1)]
        places, world, sizes = places[nearest], world[nearest], sizes[nearest]
        scalers = (places, *world.swapaxes(0, 1))
        is_scaler = (np.ptp(share := _size(m) / sizes) < _SAME_SIZE * share.max() for m in scalers)
        pivot = next((m for m, found in zip(scalers, is_scaler, strict=True) if found), places)
        origins = pivot[:, None, :3, 3].copy()
        world[..., :3, 3] = origins + (world[..., :3, 3] - origins) * (usual / sizes)[:, None, None]
    typical, to_world = places[np.abs(sizes - usual).argmin()], places[0].copy()
    by_bones = usual / float(_size(typical))
    is_resized = abs(by_bones - 1) > _SAME_SIZE
    scale = length(typical[:3, :3].T) * (by_bones if is_resized else 1)
    to_world[:3, :3] = unit(to_world[:3, :3].T).T * scale
    return to_world, world, is_resized


def _size(matrices: Floats) -> Floats:
    return np.cbrt(np.abs(np.linalg.det(matrices[..., :3, :3])))
