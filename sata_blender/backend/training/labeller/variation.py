"""Other builds, poses and names for a labelled rig, so that few families teach many."""

from collections import defaultdict

import numpy as np
from numpy.random import Generator

from ....motion.core.arrays import FORWARD, LEFT, UP, Floats, length
from ....motion.core.roles import LIMBS
from ....motion.procedural.body_parts import add_appendage, heading, pick
from ....motion.procedural.labelled_rig import TIP, Joint, LabelledRig

_AXIS_MIRROR = np.array([1.0, -1.0, -1.0])  # for a rotation vector
# How far each kind of chain is bent at its top, in radians.
_BENDS = {"arm": 0.4, "wing": 0.4, "fin": 0.25, "tentacle": 0.2, "leg": 0.07, "tail": 0.4}
_BENDS |= {"neck": 0.3, "head": 0.3, "face": 0.3}


def reshape(rig: LabelledRig, rng: Generator) -> None:
    """Other proportions, bones and rest angles, the same on both sides. Its frames are dropped."""
    rig.own = None
    joints, scales = rig.root.below(), defaultdict[str, float](lambda: rng.lognormal(0, 0.22))
    stretch, points = rng.lognormal(0, 0.16, 3), {rig.root: rig.root.point}
    for joint in joints:
        for child in joint.children:
            step = (child.point - joint.point) * scales[joint.kind] * scales[joint.part]
            points[child] = points[joint] + step * stretch
    for joint, point in points.items():
        joint.point = point
    for kind, spread in _BENDS.items():
        rotation = rng.normal(0, spread, 3) * (rng.random() < 0.5)
        for top in rig.tops(kind):
            is_paired = kind in (*LIMBS, "face") and abs(top.end[0]) > 1e-3
            top.bend(_for_side(top, rotation) if is_paired else rotation * LEFT)
    drops = {"digit": 0.2, "face": 0.2, "jaw": 0.2, "other": 0.2, "tail": 0.08}
    dropped = {what for what, chance in drops.items() if rng.random() < chance}
    for joint in rig.bones()[:0:-1]:
        if (joint.part or joint.kind) in dropped and not joint.bones:
            joint.detach()
    _add_bones(rig, rng)


def _for_side(top: Joint, rotation: Floats) -> Floats:
    return rotation if top.below()[-1].point[0] > 0 else rotation * _AXIS_MIRROR


def _add_bones(rig: LabelledRig, rng: Generator) -> None:
    halved = [kind for kind in ("spine", "neck", "tail", "leg", "wing") if rng.random() < 0.1]
    for bone in rig.bones(*halved) if halved else []:
        if len(bone.children) == 1 and bone.part in ("", "main"):
            middle = (bone.point + bone.end) / 2
            bone.children[0].insert_above(bone.name, middle, bone.kind, bone.part)
    size = rig.bounds()[1]
    for head in rig.bones("head")[-1:] * (rng.random() < 0.25):
        way = heading(rng.uniform(-40, 80), rng.uniform(20, 150))
        start = head.point + 0.03 * size * (LEFT + UP + FORWARD)
        add_appendage(rng, head, "ear", start, way, size * rng.uniform(0.04, 0.25), 4)


def graft(rig: LabelledRig, donor: LabelledRig, rng: Generator) -> None:
    """Gives it the donor's head, tail or wings."""
    kind, ratio = (
        pick(rng, ["head", "head", "tail", "tail", "wing"]),
        rig.bounds()[1] / donor.bounds()[1],
    )
    ours, theirs = ([top for top in each.tops(kind) if top.parent] for each in (rig, donor))
    if not (ours and theirs) or any(
        j.kind in ("spine", "leg", "arm") for t in ours + theirs for j in t.below()
    ):
        return
    holder, scale = ours[0].parent or rig.root, ratio * rng.lognormal(0, 0.25)
    while holder.part and holder.parent:
        holder = holder.parent
    for top in theirs:
        new = holder.adopt(top.copy())
        start = ours[0].point * [0, 1, 1] + scale * (top.point - theirs[0].point * [0, 1, 1])
        for joint in new.below()[::-1]:
            joint.point = start + scale * (joint.point - top.point)
    for top in ours:
        while top.parent and top.parent.part:
            top = top.parent
        top.detach()


def rehang(rig: LabelledRig, rng: Generator) -> None:
    """The same bones under other parents: a root at the chest, or limbs on the next bone."""
    spine = rig.bones("spine")
    if rig.root.kind == "spine" and len(spine) > 1 and rng.random() < 0.5:
        line = [pick(rng, spine[1:] + rig.bones("head")[: rng.random() < 0.1])]
        while line[-1].parent:
            line.append(line[-1].parent)
        for child, parent in zip(line[-2::-1], line[:0:-1], strict=True):
            parent.children.remove(child)
            child.parent = None
            if not parent.children:
                parent.grow([], [1.3 * parent.point - 0.3 * child.point], TIP)
            child.adopt(parent)
        rig.root = line[0]
        return
    way = pick(rng, ["root", "onward", "back"])
    moves = defaultdict[str, bool](lambda: rng.random() < 0.7)
    for carrier in spine:
        onward = [each for each in carrier.bones if each.kind in ("spine", "neck")]
        new = {"root": spine[0], "back": carrier.parent}.get(way, next(iter(onward), None))
        for top in [top for top in carrier.bones if top.kind in LIMBS] if new else []:
            if new and new.kind != "root" and (way != "onward" or moves[top.kind]):
                new.adopt(top)


def unsettle(rig: LabelledRig, rng: Generator) -> None:
    """A lopsided rest pose: an idle frame, or the middle of a stride."""
    is_stride, size = rng.random() < 0.5, rig.bounds()[1]
    for bone in rig.bones(*LIMBS, "spine", "neck", "tail"):
        if bone.part in ("", "main") and length(bone.end - bone.point) > 0.02 * size:
            swing = 0.45 if is_stride and bone.kind in ("arm", "leg") else 0.07
            spread = np.array([swing, 0.07, 0.07]) * (1 if bone.part else 0.6)
            bone.bend(rng.normal(0, spread))


def garble_names(rig: LabelledRig, rng: Generator) -> None:
    """Some kinds of bone lose their names, as when those are in another language."""
    lost = defaultdict[str, bool](lambda: rng.random() < 0.35)
    keeps_sides = rng.random() < 0.6
    for joint in rig.root.below():
        if lost[joint.kind + joint.part] or rng.random() < 0.05:
            side = " LR"[int(np.sign(joint.end[0]))] * (keeps_sides and joint.kind in LIMBS)
            joint.name = f"Bone.{side}"
