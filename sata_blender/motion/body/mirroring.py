"""A rig and its motion as a mirror would show them."""

from dataclasses import replace

from ..core import quat
from ..core.arrays import LEFT, MIRROR, Floats, dot
from ..core.clip import Clip, Skeleton
from ..core.words import other_side
from .rig import Rig


def mirrored(rig: Rig, clip: Clip) -> tuple[Rig, Clip]:
    """Across the plane that divides the resting rig, so that it faces the way that it did."""
    anatomy = rig.anatomy
    facing = quat.yaw(anatomy.facing)
    normal = quat.rotate(facing, LEFT)

    def vectors(offsets: Floats) -> Floats:
        return offsets - 2 * dot(offsets, normal)[..., None] * normal

    def points(places: Floats) -> Floats:
        return rig.floor_point + vectors(places - rig.floor_point)

    def mirrored_rotations(rotations: Floats) -> Floats:
        seen = quat.mirror(quat.mul(quat.relative(facing, rotations), facing))
        return quat.mul(quat.mul(facing, seen), quat.inverse(facing))

    def skeleton(old: Skeleton) -> Skeleton:
        skin = old.skin and replace(old.skin, offsets=vectors(old.skin.offsets))
        return replace(
            old, names=tuple(map(other_side, old.names)), rest=points(old.rest), skin=skin
        )

    original = skeleton(rig.original)

    def motion(old: Clip) -> Clip:
        return Clip(original, mirrored_rotations(old.rotations), points(old.positions), old.fps)

    reading = replace(
        anatomy.reading,
        skeleton=skeleton(rig.skeleton),
        correction=mirrored_rotations(rig.rest_correction),
        tree=anatomy.tree.moved(anatomy.tree.points * MIRROR),
    )
    flipped = replace(anatomy, reading=reading, roles=[role.mirrored() for role in anatomy.roles])
    stance = quat.mul(quat.mirror(quat.mul(rig.stance, facing)), quat.inverse(facing))
    return (
        Rig(flipped, rig.body.mirrored(), rig.joints, stance, rig.scale, motion(rig.sample)),
        motion(clip),
    )
