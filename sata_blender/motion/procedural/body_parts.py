"""Random limbs, heads and tails, as riggers build and name them. Limbs are built on the left."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ..core.arrays import FORWARD, LEFT, LEVEL, UP, Floats, cross, distance, length, unit
from .labelled_rig import Joint

_Choice = TypeVar("_Choice")
# Each has the girdle, the upper and lower segments, the end, and the digits.
HIND_WORDS = (
    "pelvis thigh shin foot toe",
    "HipJoint UpLeg Leg Foot ToeBase",
    "buttock hip knee ankle foot",
    "hip leg leg foot toe",
    "leg leg leg leg leg",
    "BackShoulder BackUpperLeg BackLowerLeg BackFoot claw",
    "hind_pelvis hind_leg hind_leg hind_paw hind_toe",
    "hip femur tibia tarsus digit",
)
ARM_WORDS = (
    "clavicle upperarm forearm hand finger",
    "Shoulder Arm ForeArm Hand HandIndex",
    "collar shoulder elbow wrist index",
    "shoulder arm arm hand claw",
    "arm arm arm arm arm",
    "scapula humerus radius paw toe",
)
FORE_WORDS = (
    "FrontShoulder FrontUpperLeg FrontLowerLeg FrontFoot claw",
    "shoulder front_thigh front_shin front_foot front_toe",
    "fore_leg fore_leg fore_leg fore_paw fore_toe",
)


def pick(rng: Generator, options: Sequence[_Choice]) -> _Choice:
    return options[int(rng.integers(len(options)))]


def heading(pitch: float, out: float = 0.0) -> Floats:
    """`pitch` degrees up from straight ahead, and `out` degrees round to the left."""
    pitch, out = np.radians([pitch, out])
    return np.array([np.cos(pitch) * np.sin(out), -np.cos(pitch) * np.cos(out), np.sin(pitch)])


def curve(
    rng: Generator, start: Floats, way: Floats, size: float, bones: int, bend: float = 0.25
) -> Floats:
    """[bones + 1, 3]. One that sets out along the mirror plane stays in it."""
    lengths = rng.uniform(0.6, 1.4, bones)
    drift = rng.normal(0, bend, 3) * [abs(way[0]) > 1e-6, 1, 1]
    ways = unit(unit(way) + np.linspace(0, 1, bones)[:, None] * drift)
    steps = ways * (size * lengths / max(lengths.sum(), 1e-9))[:, None]
    return np.vstack([start, start + np.cumsum(steps, axis=0)])


def add_limb(
    rng: Generator,
    carrier: Joint,
    line: Floats,
    kind: str,
    words: str,
    *,
    has_end: bool,
    digits: int = 0,
) -> list[Joint]:
    """Its main joints. `line` runs to the end of the last, which `has_end` makes a hand or foot."""
    girdle, upper, lower, end, digit = (f"{word}.L" for word in words.split())
    segments = len(line) - 1 - has_end
    names = [upper, *[lower] * (segments - 1), *[end] * has_end]
    main = carrier.grow(names, line[: -1 if digits else None], kind, "main")
    way, size = unit(line[-1] - line[-2]), length(np.diff(line, axis=0)).sum()
    way = unit(way * LEVEL + 0.3 * FORWARD) if kind == "leg" and rng.random() < 0.8 else way
    across = unit(cross(way, UP)) if kind == "leg" else unit(cross(way, cross(FORWARD, way)) + 1e-3)
    reach, fan, bones = size * rng.uniform(0.05, 0.24), rng.uniform(0, 0.9), rng.integers(1, 5)
    gap = rng.uniform(0, 0.4) * reach * (rng.random() < 0.7)
    for place in np.linspace(-1, 1, digits) * (digits > 1):
        is_thumb = place == 1 and digits > 2 and rng.random() < 0.7
        start = line[-2 if is_thumb and has_end else -1] + gap * place * across
        toward = way + fan * place * across + is_thumb * (across - 2.2 * way * (kind == "leg"))
        count = 1 if kind == "leg" and digits == 1 else int(min(bones, 3 if kind == "leg" else 4))
        name = "thumb.L" if is_thumb and kind == "arm" else digit
        main[-1].grow([name] * count, curve(rng, start, toward, reach, count, 0.1), kind, "digit")
    top = main[0]
    if rng.random() < (0.6 if kind == "arm" else 0.35):
        start = pick(
            rng, [carrier.point, line[0] * [0.2, 1, 1], line[0] * [0.6, 1, 1] + UP * reach]
        )
        top = top.insert_above(girdle, start, kind, "stem")
    top.add_mirror_image()
    return main


def add_upright_leg(
    rng: Generator, carrier: Joint, top: Floats, words: str, *, is_human: bool, clear: float = 0.0
) -> None:
    """From `top` to a height of `clear`."""
    height, count = top[2] - clear, pick(rng, [2] * 9 + [1, 3] if is_human else [1, 2, 2, 3, 3, 4])
    has_foot = rng.random() < (0.85 if count > 1 else 0.35)
    splay = abs(rng.normal(0, 0.15)) * (rng.random() < 0.6)
    ankle = top + height * np.array([splay, rng.normal(0, 0.04 if is_human else 0.12), -1])
    ankle[2] += height * rng.uniform(0.02, 0.18) * has_foot
    shares = np.cumsum([0, *rng.uniform(0.7, 1.3, count)])
    line = top + (shares / shares[-1])[:, None] * (ankle - top)
    fold = rng.uniform(0, 0.06 if is_human and count < 3 and rng.random() < 0.85 else 0.3)
    is_reversed = words not in HIND_WORDS or (count == 2 and not is_human and rng.random() < 0.5)
    zigzag = np.array([-1, 1, 0.3])[: count - 1] * (-1 if is_reversed else 1)
    line[1:-1, 1] += height * fold * zigzag * rng.uniform(0.3, 1, count - 1)
    if has_foot:
        ball = ankle + height * rng.uniform(0.02, 0.35) * heading(0, abs(rng.normal(0, 12)))
        line = np.vstack([line, [*ball[:2], clear + 0.01 * height]])
    digits = pick(rng, [0, 0, 1, 1, 1, 1, 5] if is_human else [0, 0, 0, 1, 1, 2, 3, 3, 4])
    add_limb(rng, carrier, line, "leg", words, has_end=has_foot, digits=digits)


def sprawled_line(
    rng: Generator, top: Floats, out: float, span: float, arch: float, count: int, foot: float
) -> Floats:
    """A leg that reaches `span` sideways at `out` degrees, and arches down to the height `foot`."""
    shares = np.cumsum([0, *rng.uniform(0.6, 1.4, count)])
    shares /= shares[-1]
    line = top + np.outer(np.sin(shares * np.pi / 2) * 0.6 + shares * 0.4, span * heading(0, out))
    line[:, 2] += (foot - top[2]) * shares**2 + arch * span * np.sin(np.pi * shares)
    return line


def add_arm(
    rng: Generator, carrier: Joint, top: Floats, way: Floats, size: float, words: str
) -> None:
    count = pick(rng, [2] * 10 + [1, 3])
    has_hand = rng.random() < (0.88 if count > 1 else 0.3)
    fold = pick(rng, [0.0, 0.1, 0.3, 1.5]) * rng.random()
    ways = [way, *[unit(way + fold * (FORWARD + rng.normal(0, 0.3, 3)))] * (count - 1 + has_hand)]
    lengths = np.array([*rng.uniform(0.8, 1.2, count), *[rng.uniform(0.2, 0.8)] * has_hand])
    steps = np.array(ways) * (size * lengths / lengths.sum())[:, None]
    line = np.vstack([top, top + np.cumsum(steps, axis=0)])
    digits = pick(rng, [0, 0, 0, 1, 2, 2, 3, 4, 5, 5, 5])
    add_limb(rng, carrier, line, "arm", words, has_end=has_hand, digits=digits)


def add_wing(rng: Generator, carrier: Joint, top: Floats, size: float, way: Floats | None) -> None:
    """Without a `way` it is spread, or folded back along the body."""
    count = int(rng.integers(1, 6))
    if way is None and rng.random() < 0.3:
        way, size = heading(rng.uniform(-45, 10), rng.uniform(150, 178)), 0.45 * size
    elif way is None:
        way = heading(rng.normal(10, 18), rng.normal(95, 14))
    line = curve(rng, top, way, size, count)
    line[1:-1, 1] += rng.uniform(0, 0.12) * size * (-1) ** np.arange(count - 1)
    words = pick(rng, ["shoulder wing wing wing wing"] * 5 + list(ARM_WORDS[:2]))
    main = add_limb(rng, carrier, line, "wing", words, has_end=False)
    if count > 1 and rng.random() < 0.55:
        twin, name = carrier.children[-1], pick(rng, ["wing", "feather", "finger", "wing_feather"])
        bones, is_fanned = int(rng.integers(1, 4)), rng.random() < 0.5
        trailing = unit(pick(rng, [-FORWARD, -FORWARD, -UP]) + rng.normal(0, 0.15, 3))
        for _ in range(rng.integers(2, 6)):
            at = main[-2 if count > 2 else -1] if is_fanned else pick(rng, main)
            toward, reach = trailing + way * rng.uniform(-0.3, 1.5), size * rng.uniform(0.2, 0.6)
            at.grow(
                [f"{name}.L"] * bones, curve(rng, at.end, toward, reach, bones), "wing", "digit"
            )
        twin.detach()
        carrier.children[-1].add_mirror_image()


def add_appendage(
    rng: Generator, at: Joint, name: str, start: Floats, way: Floats, size: float, most: int = 1
) -> None:
    """No limb: a chain of up to `most` bones, with its mirror image if it is off the midline."""
    bones, is_paired = int(rng.integers(1, most + 1)), bool(abs(start[0]) + abs(way[0]) > 1e-6)
    kind = "face" if at.kind in ("head", "jaw", "face") else "other"
    line = curve(rng, start, way, size, bones, 0.4)
    top = at.grow([name + ".L" * is_paired] * bones, line, kind)[0]
    if is_paired:
        top.add_mirror_image()


def add_head(
    rng: Generator, chest: Joint, neck: Floats, way: Floats, size: float, *, is_insect: bool = False
) -> Joint:
    """`neck` is its line [bones + 1, 3], which ends where the head starts."""
    names = [pick(rng, ["neck"] * 5 + ["spine"])] * (len(neck) - 1)
    above = chest.grow(names, neck[:-1], "neck")[-1] if names else chest
    start, end = neck[-1], neck[-1] + size * way
    (head,) = above.grow(["head"], [start, end], "head")
    front = unit(way * LEVEL + FORWARD * abs(way[2]))

    def spot(side: float, along: float, lift: float = 0.0) -> Floats:
        return start + size * (side * rng.uniform(0.4, 1.4) * LEFT + along * way + lift * UP)

    if rng.random() < 0.45:
        bones, hinge = pick(rng, [1, 1, 1, 2]), spot(0, rng.uniform(0, 0.3), -rng.uniform(0, 0.25))
        line = curve(rng, hinge, front - UP * rng.uniform(0.1, 0.7), 0.8 * size, bones)
        jaw = pick(rng, [head] * 4 + [above]).grow(["jaw"] * bones, line, "jaw")[0]
        if rng.random() < 0.3:
            add_appendage(rng, jaw, "tongue", hinge + 0.05 * size * UP, front, 0.7 * size, 4)
    big, rises = rng.uniform(1, 4), heading(rng.uniform(-70, 90), rng.uniform(40, 160))
    feeler = heading(rng.uniform(-20, 70), rng.uniform(10, 70))
    for chance, name, at, toward, reach, most in (
        (0.35, "eye", spot(0.2, 0.45, 0.1) + 0.3 * size * front, front, 0.15, 1),
        (0.35 * (not is_insect), "ear", spot(0.3, 0.2, 0.2), rises, rng.uniform(0.3, 1.6), 4),
        (0.1, "horn", spot(0.2, 0.3, 0.3), UP + 0.5 * rises, rng.uniform(0.4, 2), 3),
        (0.6 if is_insect else 0.02, "antenna", spot(0.2, 0.7, 0.1), feeler, big, 4),
        (0.6 if is_insect else 0.04, "fang", spot(0.25, 0.8, -0.1), heading(-30, 8), 0.4 * big, 3),
        (0.08, "nose", end, front - UP * rng.uniform(0, 3), rng.uniform(0.2, 2.5), 6),
    ):
        if rng.random() < chance:
            add_appendage(rng, head, name, at, toward, reach * size, most)
    for _ in range(rng.integers(1, 4) * (rng.random() < (0.3 if is_insect else 0.05))):
        toward = heading(rng.uniform(-50, 50), rng.uniform(0, 50))  # mouthparts
        at = pick(rng, [start + 0.6 * size * way, spot(0.2, 0.7, rng.normal(0, 0.2))])
        add_appendage(rng, head, "mandible", at, toward, size * rng.uniform(0.5, 2.5), 4)
    for _ in range(rng.integers(3, 12) * (rng.random() < 0.08)):
        at = spot(0.25, rng.random(), rng.normal(0, 0.2)) + 0.3 * size * front
        add_appendage(rng, head, pick(rng, ["lip", "brow", "lid"]), at, LEFT, 0.1 * size, 2)
    if len(head.children) > 1 and rng.random() < 0.5:
        head.children[0].detach()
    return head


def add_tail(rng: Generator, hips: Joint, line: Floats, word: str = "") -> list[Joint]:
    names = [word or pick(rng, ["tail"] * 9 + ["spine"])] * (len(line) - 1)
    tail, size = hips.grow(names, line, "tail"), distance(line[-1], line[0])
    if rng.random() < 0.06:  # a fan of long feathers, or several tails
        for _ in range(rng.integers(1, 4)):
            spread = np.outer(length(line - line[0]), LEFT * rng.uniform(0.08, 0.7))
            twin = line[0] + (line + spread - line[0]) * rng.uniform(0.6, 1.1)
            hips.grow([f"{name}.L" for name in names], twin, "tail")[0].add_mirror_image()
    elif rng.random() < 0.14:  # flukes, spikes or short feathers
        at, name = pick(rng, [tail[0], tail[-1]]), pick(rng, ["tail", "feather", "tail_fin"])
        for _ in range(rng.integers(1, 3)):
            way = unit(line[-1] - line[-2]) + LEFT * rng.uniform(0.2, 1)
            add_appendage(rng, at, name, at.end, way, size * rng.uniform(0.2, 0.8), 3)
    return tail
