"""Skeletons of every body plan, in metres, facing -Y and standing on z = 0."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..core.arrays import MIRROR, Floats
from ..core.clip import Skeleton


class Builder:
    def __init__(self, root: str, at: ArrayLike) -> None:
        self.names, self.parents = [root], [-1]
        self.points: list[Floats] = [np.asarray(at, dtype=float)]

    def at(self, name: str) -> Floats:
        return self.points[self.names.index(name)]

    def chain(self, parent: str, names: Sequence[str], points: ArrayLike) -> None:
        """One joint for each name. One more point than names makes a tip."""
        above = self.names.index(parent)
        for name, point in zip(
            [*names, f"{names[-1]}_end"], np.asarray(points, float), strict=False
        ):
            self.names.append(name)
            self.parents.append(above)
            self.points.append(point)
            above = len(self.names) - 1

    def pair(self, parent: str, names: Sequence[str], points: ArrayLike) -> None:
        """A left chain and its mirror image."""
        for side, flip in ((".L", 1), (".R", MIRROR)):
            above = parent + side if parent + side in self.names else parent
            self.chain(above, [name + side for name in names], np.asarray(points) * flip)

    def finish(self, name: str) -> Skeleton:
        return Skeleton(name, tuple(self.names), np.array(self.parents), np.array(self.points))


def numbered(name: str, count: int) -> list[str]:
    return [f"{name}{index + 1}" for index in range(count)]


def human(
    *, thigh: float = 0.44, shin: float = 0.42, shoulders: float = 0.18, spine: int = 3
) -> Skeleton:
    """In a T-pose, with five fingers to a hand."""
    hips = thigh + shin + 0.08
    rig = Builder("hips", (0, 0, hips + 0.04))
    backbone = np.linspace((0, 0, hips + 0.12), (0, 0, hips + 0.54), spine + 1)
    rig.chain("hips", numbered("spine", spine), backbone[:-1])
    chest, top = f"spine{spine}", hips + 0.5
    rig.chain(
        chest, ["neck", "head"], [backbone[-1], (0, -0.01, top + 0.14), (0, -0.01, top + 0.34)]
    )
    arm = [(x, 0, top) for x in (0.03, shoulders, shoulders + 0.29, shoulders + 0.55)]
    rig.pair(chest, ["clavicle", "upperarm", "forearm", "hand"], arm)
    wrist = np.array(arm[-1])
    rig.pair(
        "hand", numbered("thumb", 3), wrist + np.linspace((0.02, -0.02, 0), (0.09, -0.08, -0.02), 4)
    )
    for name, y in (("index", -0.03), ("middle", -0.01), ("ring", 0.01), ("pinky", 0.03)):
        rig.pair("hand", numbered(name, 3), wrist + np.linspace((0.09, y, 0), (0.18, y, 0), 4))
    leg = [(0, hips), (-0.01, shin + 0.08), (0, 0.08), (-0.13, 0), (-0.2, 0)]
    rig.pair("hips", ["thigh", "shin", "foot", "toe"], [(0.09, y, z) for y, z in leg])
    return rig.finish("Human")


def dog() -> Skeleton:
    rig = Builder("hips", (0, 0.3, 0.56))
    rig.chain("hips", numbered("spine", 3), [(0, 0.17, 0.57), (0, 0.02, 0.56), (0, -0.13, 0.56)])
    neck = [(0, -0.29, 0.58), (0, -0.36, 0.65), (0, -0.42, 0.73), (0, -0.64, 0.69)]
    rig.chain("spine3", ["neck1", "neck2", "head"], neck)
    rig.chain("hips", numbered("tail", 4), np.linspace((0, 0.38, 0.56), (0, 0.74, 0.46), 5))
    fore = [(-0.26, 0.5), (-0.19, 0.32), (-0.22, 0.11), (-0.23, 0.02), (-0.29, 0)]
    rig.pair("spine3", ["upperarm", "forearm", "cannon", "paw"], [(0.08, y, z) for y, z in fore])
    hind = [(0.3, 0.52), (0.22, 0.33), (0.36, 0.17), (0.33, 0.02), (0.27, 0)]
    rig.pair("hips", ["thigh", "shin", "hock", "foot"], [(0.08, y, z) for y, z in hind])
    return rig.finish("Dog")


def creature(rng: Generator, pairs: int, *, wings: bool = False) -> Skeleton:
    """A level body with `pairs` of legs: none makes a fish or a snake, and one a bird or raptor."""
    sprawl = rng.uniform(0.7, 1.6) if pairs > 2 or rng.random() < 0.12 else rng.uniform(0, 0.08)
    height = 1.0 if pairs else 0.0
    trunk = rng.uniform(0.7, 1.9) if pairs > 1 else rng.uniform(0.5, 1.1)
    rig = Builder("hips", (0, 0, height))
    lift = (0, rng.uniform(0, 0.5), rng.uniform(-0.1, 0.1), 0, 0)[pairs] * trunk
    spine = numbered("spine", int(rng.integers(1, 5)))
    backbone = np.linspace((0, 0, height), (0, -trunk, height + lift), len(spine) + 2)
    rig.chain("hips", spine, backbone[1:-1])
    neck = numbered("neck", int(rng.integers(0, 2 if pairs in (0, 3, 4) else 4)))
    raised = rng.uniform(0, 1.2) if pairs in (1, 2) else 0.0
    line = _arc(
        backbone[-1],
        -1,
        raised,
        rng.normal(0, 0.3) * bool(pairs),
        rng.uniform(0.15, 0.3) * len(neck),
        len(neck),
    )
    snout = line[-1] + rng.uniform(0.25, 0.6) * np.array(
        [0, -1, rng.uniform(-0.6, 0.3) * bool(pairs)]
    )
    rig.chain(spine[-1], [*neck, "head"], [*line, snout])
    if rng.random() < 0.3:
        rig.chain(
            "head", ["jaw"], np.linspace(line[-1], snout, 5)[[1, 4]] - [(0, 0, 0.05), (0, 0, 0.1)]
        )
    _add_tail(rig, rng, pairs)
    width = rng.uniform(0.1, 0.3)
    for pair in range(pairs):
        along = pair / max(pairs - 1, 1)
        carrier = ["hips", *spine][round(along * len(spine))]
        top = np.array([width, -0.9 * trunk * along, height + lift * along - rng.uniform(0, 0.2)])
        fan = (0.5 - along) * rng.uniform(1.2, 2.2) * (pairs > 1)
        _add_leg(
            rig,
            rng,
            carrier,
            f"leg{pair + 1}_",
            top,
            (sprawl, fan),
            is_fore=pairs == 2 and pair == 1,
        )
    shoulder = backbone[-2] + (width, 0, 0)
    if wings:
        count = int(rng.integers(2, 6))
        span = np.linspace(0, rng.uniform(1.2, 3), count + 1)[:, None] * [
            1,
            rng.uniform(0, 0.3),
            rng.uniform(0, 0.4),
        ]
        rig.pair(
            spine[-1],
            numbered("wing", count),
            shoulder + span + rng.normal(0, 0.06, span.shape) * [0, 1, 0.5],
        )
    elif pairs == 1:
        arm = np.cumsum(
            [(0, 0, -0.1), (0.03, 0.08, -0.25), (0, -0.2, -0.1), (0, -0.1, -0.05)], axis=0
        )
        rig.pair(spine[-1], ["upperarm", "forearm", "hand"], shoulder + arm * rng.uniform(0.5, 1.1))
    elif not pairs and len(rig.names) < 16:
        fin = np.linspace(0, rng.uniform(0.3, 0.8), int(rng.integers(2, 5)))[:, None] * [
            1,
            0.5,
            -0.4,
        ]
        rig.pair(spine[-1], numbered("fin", len(fin) - 1), shoulder + fin)
    return rig.finish("Creature")


def _arc(start: Floats, way: int, pitch: float, curl: float, size: float, bones: int) -> Floats:
    """[bones + 1, 3] in the mirror plane, running backward (1) or forward (-1)."""
    pitches = pitch + curl * np.linspace(0, 1, bones)
    steps = (
        np.stack([0 * pitches, way * np.cos(pitches), np.sin(pitches)], axis=1)
        * size
        / max(bones, 1)
    )
    return np.vstack([start, start + np.cumsum(steps, axis=0)])


def _add_tail(rig: Builder, rng: Generator, pairs: int) -> None:
    count = int(rng.integers(0, 8) if pairs else rng.choice([3, 4, 5, 6, 10, 14, 18]))
    if count:
        size = min(count * rng.uniform(0.15, 0.35), 2) if pairs else count * rng.uniform(0.3, 0.5)
        pitch, curl = (
            (rng.uniform(-0.7, 1.1) / max(size, 1), rng.normal(0, 0.4)) if pairs else (0, 0)
        )
        line = _arc(rig.at("hips") + (0, 0.15, 0), 1, pitch, curl, size, count)
        line[:, 2] = np.maximum(line[:, 2], 0.1 * bool(pairs))
        rig.chain("hips", numbered("tail", count), line)


def _add_leg(
    rig: Builder,
    rng: Generator,
    carrier: str,
    name: str,
    top: Floats,
    splay: tuple[float, float],
    *,
    is_fore: bool,
) -> None:
    sprawl, fan = splay
    count = int(rng.integers(2, 4))
    shares = np.cumsum([0, *rng.uniform(0.7, 1.3, count)])
    shares /= shares[-1]
    outward = np.array([np.cos(fan), np.sin(fan), 0])
    ankle = top * [1, 1, 0] + sprawl * outward + (0, rng.normal(0, 0.08), rng.uniform(0.03, 0.1))
    points = top + shares[:, None] * (ankle - top)
    if sprawl > 0.5:
        points += np.sin(np.pi * shares)[:, None] * (0.15 * outward + (0, 0, 0.55)) * sprawl
        rig.pair(carrier, numbered(name, count), points - shares[:, None] * (0, 0, ankle[2]))
        return
    points[1:-1, 1] += (rng.uniform(0.04, 0.22, 2) * ([0.7, -0.1] if is_fore else [-1, 1]))[
        : count - 1
    ]
    foot = [ankle * [1, 1, 0] - (0, rng.uniform(0.08, 0.2), 0)]
    foot += [foot[0] - (0, 0.08, 0)] * int(rng.integers(2))
    rig.pair(carrier, numbered(name, count + len(foot)), [*points, *foot])
