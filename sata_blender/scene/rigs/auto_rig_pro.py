"""Rigs named as Auto-Rig Pro names them: controls start with `c_`, and sides are .l, .r and .x."""

import re
from typing import Any

from bpy.types import Object

from .hand_made import follow_constraints
from .layout import RigLayout

# For each bone of a limb: the names that it may have, then its controls.
_LIMBS = (
    (
        (("shoulder",), ("c_shoulder",)),
        (("arm", "arm_stretch"), ("c_arm_fk",)),
        (("forearm", "forearm_stretch"), ("c_forearm_fk",)),
        (("hand",), ("c_hand_fk", "c_hand_ik")),
    ),
    (
        (("thigh", "thigh_stretch"), ("c_thigh_fk",)),
        (("leg", "leg_stretch"), ("c_leg_fk",)),
        (("foot",), ("c_foot_fk", "c_foot_ik")),
        (("toes_01",), ("c_toes_fk", "c_toes_ik")),
    ),
)
_POLES = {"c_arm_fk": ("c_arms_pole", "c_arm_pole"), "c_thigh_fk": ("c_leg_pole",)}
_TRUNK = re.compile(r"(root|spine_\d+|subneck_\d+|neck|head)\.x")
_ALSO_FLESH = re.compile(
    r"(c_)?(thumb|index|middle|ring|pinky|tail_)\d+(_base)?(_dupli_\d+)?\.[lrx]"
)
_SIDE = re.compile(r"c_(?:arm|thigh)_fk((?:_dupli_\d+)?\.[lr])")


def layout(armature: Object) -> RigLayout | None:
    bones: Any = armature.pose.bones
    names = bones.keys()
    if not {"c_root_master.x", "root.x"} <= set(names) or not any(b.constraints for b in bones):
        return None
    root = next((name for name in ("c_traj", "c_pos") if name in bones), None)
    trunk = sorted(filter(_TRUNK.fullmatch, names), key=_place_in_trunk)
    rig = RigLayout(
        ({root: None} if root else {}) | dict(zip(trunk, [root, *trunk], strict=False)),
        {name for name in names if name.startswith("c_") and not name.startswith("c_p_")},
        is_whole_body=True,
    )
    rig.link(root or "", root or "")
    rig.link("c_root_master.x", "root.x")
    for name in trunk:
        rig.link(f"c_{name}", name)
    chest = [name for name in trunk if name.startswith(("root", "spine"))][-1]
    for side in sorted({found[1] for name in names if (found := _SIDE.fullmatch(name))}):
        for limb, carrier in zip(_LIMBS, (chest, "root.x"), strict=True):
            _add_limb(rig, names, limb, side, carrier)
    _add_digits_and_tail(rig, bones)
    follow_constraints(rig, armature)
    return rig


def _place_in_trunk(name: str) -> tuple[int, str]:
    return ["root", "spine", "subneck", "neck", "head"].index(re.split("[_.]", name)[0]), name


def _add_limb(rig: RigLayout, names: list[str], limb: Any, side: str, parent: str) -> None:
    poles: tuple[str, ...] = ()
    for choices, controls in limb:
        if bone := next((choice + side for choice in choices if choice + side in names), None):
            rig.body[bone] = parent
            for control in controls:
                rig.link(control + side, bone)
            for pole in poles:
                rig.link(pole + side, parent, bone)
                rig.hinges.add((parent, bone))
            parent, poles = bone, _POLES.get(controls[0], ())


def _add_digits_and_tail(rig: RigLayout, bones: Any) -> None:
    """Most of these are control and flesh at once."""
    flesh = [b for b in bones if _ALSO_FLESH.fullmatch(b.name) and b.bone.use_deform]
    known = {*rig.body, *(bone.name for bone in flesh)}
    for bone in flesh:
        above = (rig.body_bone(b.name) or b.name for b in bone.parent_recursive)
        rig.body[bone.name] = next((name for name in above if name in known), "root.x")
    for bone in flesh:
        rig.link(bone.name, bone.name)
        rig.link(f"c_{bone.name}", bone.name)
