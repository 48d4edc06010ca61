"""Which part of the target carries its travel over the ground."""

from ..body.body import Motion
from ..body.rig import Rig
from ..core.arrays import LEVEL, Floats, smooth
from ..core.clip import Clip
from ..core.options import RootMotion

_SWAY_SECONDS = 0.5


def write_with_travel(
    rig: Rig, motion: Motion, rotations: Floats, carrier: RootMotion
) -> tuple[Clip, Floats | None]:
    """The motion on the rig's joints, and the travel [F, 3] that is left for its object."""
    travel = motion.root_position * LEVEL
    if carrier == "object":
        return rig.write(motion.shifted(-travel), rotations), travel * rig.scale
    motion = motion.shifted(-dropped_travel(motion, carrier))
    return rig.write(motion, rotations, roots_travel=carrier in ("auto", "root")), None


def dropped_travel(motion: Motion, carrier: RootMotion) -> Floats:
    """[F, 3]. In place the hips keep their sway, or standing feet would take it up."""
    return smooth(
        motion.root_position * LEVEL * (carrier == "in-place"), _SWAY_SECONDS * motion.fps
    )


def travel_note(rig: Rig, carrier: RootMotion) -> list[str]:
    """A line for the report, if the rig cannot do as it was asked."""
    has_root = any(role.chain == "root" for role in rig.anatomy.roles)
    if carrier == "root" and not has_root:
        return [f"Check {rig.skeleton.name}: it has no root bone, so the hips travel"]
    if carrier == "hips" and not rig.skeleton.can_move(rig.anatomy.tree.root):
        return [f"Check {rig.skeleton.name}: its hips are connected to the root, which travels"]
    return []
