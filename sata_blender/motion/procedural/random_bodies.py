"""Random labelled bodies of every plan. They face -Y, and most are a few units in size."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..core.arrays import FORWARD, LEFT, UP, Floats, length
from .body_parts import (
    ARM_WORDS,
    FORE_WORDS,
    HIND_WORDS,
    add_appendage,
    add_arm,
    add_head,
    add_limb,
    add_tail,
    add_upright_leg,
    add_wing,
    curve,
    heading,
    pick,
    sprawled_line,
)
from .labelled_rig import TIP, Joint, LabelledRig


class _Trunk:
    def __init__(
        self, rng: Generator, start: Floats, pitch: float, size: float, bones: int, on: Joint | None
    ) -> None:
        self.line, self.size = curve(rng, start, heading(pitch), size, bones, 0.12), size
        self.hips = Joint(pick(rng, ["hips", "pelvis", "body", "hip", "root"]), start, "spine")
        names = [pick(rng, ["spine", "spine", "torso", "body"])] * (bones - 1)
        self.bones = [self.hips, *self.hips.grow(names, self.line[1:-1], "spine")]
        self.chest, self.end = self.bones[-1], self.line[-1]
        if on:
            self.hips.name = "spine"
            on.adopt(self.hips)

    def at(self, share: float, out: float, down: float = 0.0) -> tuple[Joint, Floats]:
        """The bone at a share of its length, and a point beside it."""
        point = self.line[0] + share * (self.end - self.line[0])
        before = length(self.line[:-1] - self.line[0]) <= max(share, 0) * self.size
        return self.bones[max(before.sum() - 1, 0)], point + out * LEFT - down * UP


def _torso(rng: Generator, start: Floats, pitch: float, size: float, on: Joint | None) -> _Trunk:
    """Upright, with a head and mostly with arms."""
    trunk = _Trunk(rng, start, pitch, size, pick(rng, [1, 2, 3, 3, 4, 4, 5, 6]), on)
    bones = pick(rng, [0, 1, 1, 1, 2])
    neck = curve(rng, trunk.end, heading(rng.normal(82, 10)), size * rng.uniform(0.1, 0.3), bones)
    skull = size * (rng.uniform(0.25, 0.5) if rng.random() < 0.7 else rng.uniform(0.5, 1.6))
    if rng.random() < 0.96:
        add_head(rng, trunk.chest, neck, heading(pick(rng, [90, 90, 90, 80, 40, 0])), skull)
    for share in pick(rng, [[0.88]] * 22 + [[0.9, 0.55], []]):
        carrier, top = trunk.at(share + rng.normal(0, 0.05), size * rng.uniform(0.2, 0.75))
        drop = pick(rng, [0, 0, 0, 45, 45, 80, 80, rng.uniform(-40, 90)]) + rng.normal(0, 5)
        out = rng.normal(88, 8) if rng.random() < 0.85 else rng.uniform(0, 90)
        reach = min(size * rng.uniform(0.7, 2.1), 0.9 * top[2] / max(np.sin(np.radians(drop)), 0.1))
        add_arm(rng, carrier, top, heading(-drop, out), reach, pick(rng, ARM_WORDS[:5]))
    if rng.random() < 0.1:
        carrier, top = trunk.at(rng.uniform(0.7, 0.95), 0.15 * size)
        way = heading(rng.uniform(-15, 50), rng.uniform(100, 150))
        add_wing(rng, carrier, top - 0.2 * size * FORWARD, size * rng.uniform(0.8, 3.5), way)
    return trunk


def _tail(rng: Generator, trunk: _Trunk, pitch: float, size: float, most: int) -> None:
    start = trunk.line[0] - FORWARD * trunk.size * rng.uniform(0, 0.25)
    line = curve(
        rng, start, heading(pitch, 180) * [0, 1, 1], size, int(rng.integers(1, most + 1)), 0.6
    )
    line[:, 2] = np.maximum(line[:, 2], 0.03)
    add_tail(rng, trunk.hips, line)


def _neck_and_head(rng: Generator, trunk: _Trunk, pitch: float, size: float, skull: float) -> None:
    bones = int(min(rng.integers(0, 4) + 2 * size * rng.random(), 8))
    neck = curve(rng, trunk.end, heading(pitch), size, bones, 0.35)
    add_head(rng, trunk.chest, neck, heading(rng.uniform(-55, 25)), skull)


def humanoid(rng: Generator) -> Joint:
    legs = rng.uniform(0.8, 1.2) if rng.random() < 0.65 else rng.uniform(0.2, 0.8)
    pitch = rng.normal(90, 4) if rng.random() < 0.82 else rng.uniform(50, 85)
    trunk = _torso(rng, UP * legs, pitch, rng.uniform(0.45, 0.75), None)
    if rng.random() < 0.9:
        top = trunk.at(rng.uniform(-0.15, 0.03), rng.uniform(0.06, 0.24))[1]
        add_upright_leg(rng, trunk.hips, top, pick(rng, HIND_WORDS[:5]), is_human=True)
    elif rng.random() < 0.35:  # on wheels
        base = trunk.hips.insert_above("base", 0.12 * UP, "spine")
        for ahead in pick(rng, [[0.0], [0.2, -0.2]]):
            at = base.point + 0.25 * LEFT + ahead * FORWARD
            add_appendage(rng, base, "wheel", at, LEFT, 0.1)
        return base
    elif rng.random() < 0.6:  # a ghost, a mermaid, or a serpent from the waist down
        _tail(rng, trunk, rng.uniform(-90, -15), legs * rng.uniform(0.7, 4), 12)
        return trunk.hips
    if rng.random() < 0.15:
        _tail(rng, trunk, rng.uniform(-60, 30), rng.uniform(0.2, 1.4), 8)
    return trunk.hips


def quadruped(rng: Generator) -> Joint:
    is_sprawled, is_ape = rng.random() < 0.24, rng.random() < 0.14
    size = rng.uniform(1, 5.5) if is_sprawled else rng.uniform(0.6, 2.0) * pick(rng, [1, 1, 1, 1.6])
    pitch = rng.uniform(20, 55) if is_ape and not is_sprawled else rng.normal(2, 7 / max(size, 1))
    trunk = _Trunk(rng, UP * 1.0, pitch, size, int(rng.integers(1, 7)), None)
    width, down = rng.uniform(0.08, 0.45), rng.uniform(0, 0.45) * rng.random()
    is_centaur = rng.random() < 0.11
    fore = pick(rng, [*HIND_WORDS[:5], *FORE_WORDS] if is_centaur else ARM_WORDS + FORE_WORDS * 2)
    span, arch, count = rng.uniform(0.7, 2.4), rng.uniform(0, 0.45), int(rng.integers(1, 5))
    foot = rng.uniform(0.6, 0.9) * (rng.random() < 0.2)
    for share, words in ((0.0, pick(rng, HIND_WORDS)), (rng.uniform(0.75, 1), fore)):
        carrier, top = trunk.at(share, width * (1 + is_ape * share * rng.uniform(0, 2)), down)
        if is_sprawled:
            out = 90 + (0.5 - share) * rng.uniform(-20, 110)
            line = sprawled_line(rng, top, out, span, arch * (not foot), count, foot)
            digits = pick(rng, [0, 0, 0, 3, 4])
            add_limb(rng, carrier, line, "leg", words, has_end=count > 2, digits=digits)
        else:
            clear = top[2] * abs(rng.normal(0, 0.07 if is_ape else 0.02))
            add_upright_leg(rng, carrier, top, words, is_human=is_ape, clear=clear)
    if is_centaur:
        _torso(rng, trunk.end, rng.normal(85, 8), rng.uniform(0.45, 0.9), trunk.chest)
    elif rng.random() < 0.96:
        neck = rng.uniform(0.1, 0.7) * pick(rng, [1, 1, 1, 2.5]) * max(size / 2, 1)
        rise = rng.uniform(-15, 30 if is_sprawled else 80)
        _neck_and_head(rng, trunk, rise, neck, rng.uniform(0.2, 0.7) * max(size / 1.6, 1))
    if rng.random() < (0.3 if is_ape else 0.85):
        pitch = rng.uniform(-25, 15) if is_sprawled else rng.uniform(-85, 75)
        _tail(rng, trunk, pitch, size * rng.uniform(0.1, 1.0) * pick(rng, [1, 1, 1.8]), 9)
    if rng.random() < 0.17:
        carrier, top = trunk.at(rng.uniform(0.6, 0.95), 0.7 * width, -rng.uniform(0, 0.25))
        add_wing(rng, carrier, top, size * rng.uniform(0.7, 2.6), None)
    return trunk.hips


def bird_or_dinosaur(rng: Generator) -> Joint:
    is_bird = rng.random() < 0.62
    size = rng.uniform(0.3, 1.8) if is_bird else rng.uniform(0.5, 1.3)
    pitch = rng.uniform(-5, 70 if is_bird else 50) * pick(rng, [0.3, 1])
    trunk = _Trunk(rng, UP * 1.0, pitch, size, int(rng.integers(1, 5)), None)
    width = rng.uniform(0.1, 0.4)
    if not is_bird or rng.random() < 0.88:
        top = trunk.at(rng.uniform(0, 0.4 if is_bird else 0.1), width, rng.uniform(0, 0.5))[1]
        add_upright_leg(rng, trunk.hips, top, pick(rng, HIND_WORDS), is_human=False)
        trailing = rng.uniform(0.3, 1.6) * (is_bird and rng.random() < 0.25)  # in flight
        for leg in LabelledRig(trunk.hips).tops("leg"):
            leg.bend(trailing * LEFT)
    carrier, top = trunk.at(rng.uniform(0.6, 1), width * rng.uniform(0.6, 1.4))
    if is_bird and rng.random() < 0.95:
        add_wing(rng, carrier, top, size * rng.uniform(1, 3.2), None)
    elif not is_bird and rng.random() < 0.88:
        way, words = heading(rng.uniform(-100, -20), rng.uniform(0, 70)), ARM_WORDS + FORE_WORDS
        reach = rng.uniform(0.2, 0.6) * top[2]
        add_arm(rng, carrier, top - 0.12 * UP, way, reach, pick(rng, words))
    neck, skull = rng.uniform(0.15, 1.3) * rng.uniform(0.5, 1), rng.uniform(0.25, 0.9)
    _neck_and_head(rng, trunk, rng.uniform(0, 95), neck, skull)
    if not is_bird or rng.random() < 0.3:
        _tail(rng, trunk, rng.uniform(-30, 10), rng.uniform(1.2, 3.2), 9)
    elif rng.random() < 0.8:
        _tail(rng, trunk, rng.uniform(-40, 60), size * rng.uniform(0.3, 1.3), 3)
    if is_bird and rng.random() < 0.15:
        _tail(rng, trunk, rng.uniform(-30, 30), size * rng.uniform(0.8, 3), 5)
        for feather in trunk.hips.children[-1:] * rng.integers(1, 4):
            twin = trunk.hips.adopt(feather.copy())
            twin.bend(-rng.uniform(0.1, 0.7) * UP)
            twin.add_mirror_image()
    return trunk.hips


def arthropod(rng: Generator) -> Joint:
    pairs = pick(rng, [3] * 7 + [4] * 7 + [5, 6, 7, 2, 2, 2])
    height, size = rng.uniform(0.1, 0.8), rng.uniform(0.04, 0.4) * pairs
    trunk = _Trunk(rng, UP * height, rng.normal(0, 5), size, pick(rng, [1, 1, 2, 3, pairs]), None)
    count, fan, width = int(rng.integers(1, 6)), rng.uniform(10, 70), rng.uniform(0.05, 0.35)
    width *= 2.2 if rng.random() < 0.15 else 1  # a crab
    is_flat, flies = rng.random() < 0.25, rng.random() < 0.2
    span = rng.uniform(0.2, 0.6) if flies or rng.random() < 0.15 else rng.uniform(0.6, 1.5)
    arch, foot = rng.uniform(0, 0.08 if is_flat else 0.55), height * is_flat * rng.uniform(0.7, 1)
    words, digits = pick(rng, [*HIND_WORDS[:5], HIND_WORDS[4]]), pick(rng, [0] * 7 + [2])
    for share in np.linspace(0, 1, pairs):
        carrier, top = trunk.at(0.05 + 0.85 * share, width, 0.1 * height)
        out, own = 90 + fan * (1 - 2 * share) + rng.normal(0, 5), span * rng.uniform(0.8, 1.2)
        line = sprawled_line(rng, top, out, own, arch, count, foot + abs(rng.normal(0, 0.03)))
        add_limb(rng, carrier, line, "leg", words, has_end=count > 2, digits=digits)
    if len(trunk.bones) == 1 and rng.random() < 0.3:  # each side's legs on one stem
        legs = trunk.hips.bones
        stem = legs[0].insert_above("anchor.L", trunk.at(0.5, 0.5 * width)[1], "leg", "stem")
        for left, right in zip(legs[::2], legs[1::2], strict=True):
            right.detach()
            stem.adopt(left)
        stem.add_mirror_image()
    _arthropod_front(rng, trunk, width)
    for share in pick(rng, [[0.7], [0.8, 0.5]]) if flies else []:
        carrier, top = trunk.at(share, 0.5 * width, -0.15)
        way = heading(rng.uniform(0, 50), rng.uniform(80, 170))
        line = curve(rng, top, way, rng.uniform(0.6, 1.6), pick(rng, [1, 1, 2, 3]))
        add_limb(rng, carrier, line, "wing", "wing " * 5, has_end=False)
    if rng.random() < 0.2:  # a scorpion's tail
        angles = np.linspace(10, rng.uniform(60, 200), rng.integers(4, 10))
        steps = [heading(a, 180) * [0, 1, 1] * rng.uniform(1, 2.2) / len(angles) for a in angles]
        add_tail(rng, trunk.hips, np.cumsum([trunk.line[0] - 0.1 * FORWARD, *steps], axis=0))
    elif rng.random() < 0.8:
        way, bones = heading(rng.normal(0, 20), 180) * [0, 1, 1], int(rng.integers(1, 4))
        line = curve(rng, trunk.line[0] - 0.05 * FORWARD, way, rng.uniform(0.3, 1.3), bones)
        add_tail(rng, trunk.hips, line, pick(rng, ["abdomen", "tail"]))
    return trunk.hips


def _arthropod_front(rng: Generator, trunk: _Trunk, width: float) -> None:
    if rng.random() < 0.08:
        _torso(rng, trunk.end, rng.uniform(50, 90), rng.uniform(0.4, 0.8), trunk.chest)
        return
    if rng.random() < 0.85:
        neck = curve(rng, trunk.end, heading(rng.normal(10, 15)), 0.12, pick(rng, [0, 0, 1]))
        way = heading(rng.normal(-10, 20))
        add_head(rng, trunk.chest, neck, way, rng.uniform(0.12, 0.4), is_insect=True)
    elif rng.random() < 0.8:  # eye stalks and fangs on the body itself
        for name in ("eye", "fang")[: rng.integers(1, 3)]:
            way = heading(rng.uniform(20, 90) if name == "eye" else rng.uniform(-70, 0), 15)
            add_appendage(
                rng, trunk.chest, name, trunk.at(1, 0.06)[1], way, rng.uniform(0.1, 0.4), 3
            )
    if rng.random() < 0.12:
        _add_folded_arms(rng, trunk, width)
    elif rng.random() < 0.33:
        way, count = heading(rng.uniform(-10, 25), rng.uniform(25, 80)), int(rng.integers(2, 5))
        line = curve(rng, trunk.at(1, width)[1], way, rng.uniform(0.6, 1.4), count, 0.1)
        line[2:, 0] -= (line[2:, 0] - line[1, 0]) * rng.uniform(0.5, 1.3)
        line[2:, 1] -= np.linspace(0.1, 0.4, count - 1)
        words = pick(rng, [*ARM_WORDS[3:5], "claw " * 5])
        add_limb(
            rng, trunk.chest, line, "arm", words, has_end=count > 2, digits=pick(rng, [0, 2, 2])
        )


def _add_folded_arms(rng: Generator, trunk: _Trunk, width: float) -> None:
    """As a mantis holds them: down, up and down again, clear of the floor."""
    carrier, top = trunk.at(1, width * rng.uniform(0.4, 1), -rng.uniform(0, 0.4))
    pitches, size = rng.normal([-50, 55, -65, -40], 20), rng.uniform(0.2, 0.6)
    steps = [
        heading(pitch, rng.uniform(-5, 40)) * size * rng.uniform(0.6, 1.4) for pitch in pitches
    ]
    line = np.cumsum([top, *steps[: rng.integers(3, 5)]], axis=0)
    line[:, 2] = np.maximum(line[:, 2], 0.3 * top[2])
    add_limb(rng, carrier, line, "arm", pick(rng, ARM_WORDS), has_end=True)


def fish(rng: Generator) -> Joint:
    trunk = _Trunk(
        rng, UP * 1.0, rng.normal(0, 3), rng.uniform(0.3, 1), int(rng.integers(1, 4)), None
    )
    neck = curve(rng, trunk.end, heading(rng.uniform(0, 20)), 0.9, 4 * (rng.random() < 0.1))
    if rng.random() < 0.85:
        add_head(rng, trunk.chest, neck, heading(rng.normal(0, 8)), rng.uniform(0.2, 0.6))
    line = curve(
        rng, UP - 0.1 * FORWARD, -FORWARD, rng.uniform(0.6, 1.8), int(rng.integers(1, 9)), 0.1
    )
    tail = add_tail(rng, trunk.hips, line)
    for joint in tail[:-1] if rng.random() < 0.4 else []:
        joint.name, joint.kind = "spine", "spine"
    words = pick(rng, ["fin " * 5] * 3 + ["flipper " * 5, "front_fin " * 5, ARM_WORDS[4]])
    for share in pick(rng, [[], [0.8], [0.8], [0.8], [0.9, 0.0]]):
        carrier, top = trunk.at(share, rng.uniform(0.03, 0.25), rng.uniform(0, 0.2))
        way = heading(rng.uniform(-50, 5), rng.uniform(90, 155))
        line = curve(
            rng, top, way, rng.uniform(0.2, 0.8) * (0.6 + share / 2), int(rng.integers(1, 4))
        )
        add_limb(rng, carrier, line, "fin", words, has_end=False)
    for chance, at, pitch in ((0.45, trunk.hips, 60), (0.3, tail[-1], 50), (0.3, tail[-1], -50)):
        if rng.random() < chance:
            way = heading(pitch, 180) * [0, 1, 1]
            add_appendage(rng, at, "fin", at.point + 0.15 * way, way, rng.uniform(0.2, 0.5), 2)
    return trunk.hips


def serpent(rng: Generator) -> Joint:
    rise = rng.uniform(30, 85) * (rng.random() < 0.4)
    trunk = _Trunk(rng, UP * 0.05, rise, rng.uniform(0.1, 1.2), int(rng.integers(1, 7)), None)
    neck = curve(rng, trunk.end, heading(rise / 2), 0.15, int(rng.integers(2)))
    add_head(rng, trunk.chest, neck, heading(rng.normal(0, 12)), rng.uniform(0.12, 0.4))
    line = curve(rng, (0.05 * UP - 0.12 * FORWARD), -FORWARD, 2.0, int(rng.integers(3, 22)), 0.03)
    waves = np.sin(np.linspace(0, rng.uniform(3, 12), len(line))) * rng.uniform(0, 0.3)
    line[:, 0] += waves * (rng.random() < 0.35)
    add_tail(rng, trunk.hips, line, pick(rng, ["tail", "spine", "body"]))
    carrier, top = trunk.at(rng.uniform(0.5, 1), rng.uniform(0.04, 0.12))
    if rng.random() < 0.15:
        add_wing(rng, carrier, top, rng.uniform(0.4, 1.5), None)
    elif rng.random() < 0.18:
        way = heading(rng.uniform(-30, 0) * (rise > 0), rng.uniform(30, 90))
        add_arm(rng, carrier, top, way, rng.uniform(0.25, 0.7), pick(rng, ARM_WORDS))
    return trunk.hips


def ball(rng: Generator) -> Joint:
    """A round body with wings, feet, arms or tentacles."""
    size, has_tentacles = rng.uniform(0.3, 0.8), rng.random() < 0.4
    trunk = _Trunk(rng, UP * 0.7, pick(rng, [90, 90, 45, 0]), size, int(rng.integers(1, 3)), None)
    if rng.random() < 0.5:
        add_head(rng, trunk.chest, trunk.line[-1:], heading(pick(rng, [90, 0])), 0.6 * size)
    if has_tentacles:
        pairs, count, drop = rng.integers(2, 6), int(rng.integers(2, 8)), rng.uniform(-88, 10)
        reach, bend = rng.uniform(0.7, 2.5), rng.uniform(0.1, 0.6)
        for out in (np.arange(pairs) + 0.5) * 180 / pairs:
            top = trunk.line[0] + 0.2 * heading(-20, out)
            line = curve(rng, top, heading(drop, out), reach, count, bend)
            add_limb(rng, trunk.hips, line, "tentacle", "tentacle " * 5, has_end=False)
        return trunk.hips
    carrier, top = trunk.at(rng.uniform(0, 0.7), rng.uniform(0.15, 0.5))
    if rng.random() < 0.7:
        add_wing(rng, carrier, top, rng.uniform(0.6, 2), heading(rng.uniform(0, 45), 95))
    elif rng.random() < 0.6:
        add_arm(rng, carrier, top, heading(rng.uniform(-60, 0), 80), 0.6, pick(rng, ARM_WORDS))
    if rng.random() < 0.7:
        top = trunk.at(0, rng.uniform(0.12, 0.35), rng.uniform(0.05, 0.5))[1]
        words = pick(rng, [*HIND_WORDS[:5], "foot " * 5])
        add_upright_leg(rng, trunk.hips, top, words, is_human=False)
    return trunk.hips


PLANS: dict[Callable[[Generator], Joint], float] = {
    humanoid: 0.28,
    quadruped: 0.23,
    bird_or_dinosaur: 0.15,
    arthropod: 0.18,
    fish: 0.055,
    serpent: 0.035,
    ball: 0.07,
}


def _add_spikes(rig: LabelledRig, rng: Generator) -> None:
    """A row or a clump of them, on the back, the neck or the tail."""
    size, bones = rig.bounds()[1], rig.bones(pick(rng, ["spine", "spine", "neck", "tail"]))
    reach, is_paired, most = (
        size * rng.uniform(0.04, 0.3),
        rng.random() < 0.6,
        int(rng.integers(1, 4)),
    )
    for _ in range(rng.integers(2, 9) * bool(bones)):
        at, way = pick(rng, bones), heading(rng.uniform(25, 90), rng.uniform(60, 180))
        start = at.point + pick(rng, [1, rng.random()]) * (at.end - at.point)
        add_appendage(rng, at, "spike", start * [0, 1, 1], way * [is_paired, 1, 1], reach, most)


def random_body(rng: Generator, plan: Callable[[Generator], Joint] | None = None) -> LabelledRig:
    rig = LabelledRig((plan or list(PLANS)[rng.choice(len(PLANS), p=list(PLANS.values()))])(rng))
    for bone in rig.bones():
        if not bone.children:
            bone.grow([], [bone.point + 0.2 * FORWARD], TIP)
    if rng.random() < 0.08:
        _add_spikes(rig, rng)
    legs = sorted(rig.tops("leg"), key=lambda top: top.point[1])
    forelegs = legs[:2] if len(legs) == 4 and not rig.tops("arm") else []
    for top in rig.tops("arm", "leg", "wing", "fin", "tentacle"):
        for joint in (joint for joint in top.below() if joint.part == "main"):
            joint.chains = ("arm" if top in forelegs else top.kind,)
            joint.side = "left" if top.point[0] > 0 else "right"
    return rig
