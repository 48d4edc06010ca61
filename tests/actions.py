"""Keyed actions of the sample human. The prior has never seen them."""

from itertools import pairwise

import numpy as np

from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import ramp
from sata_blender.motion.procedural.skeletons import human

from .support import X, Y, Z, both_sides, posed, turn

HANGING = both_sides({"upperarm": turn(Y, 75)})


def keyed(frames, *keys):
    """Eases from each (frame, value) to the next."""
    time, (_, curve) = np.arange(frames), keys[0]
    for (start, before), (end, after) in pairwise(keys):
        curve = curve + (after - before) * ramp(time, start, end)
    return curve


def punch(impact=22, frames=50, *, crouch=0):
    """With the left fist, from hanging arms. Its knees may give by so many degrees."""
    at = np.array([-14, -6, 0, 4, 18]) + impact

    def curve(*values):
        return keyed(frames, *zip(at, values, strict=True))

    arm = quat.mul(turn(X, curve(0, 25, -95, -95, 0)), turn(Y, 80))
    moves = {
        "upperarm.L": arm,
        "forearm.L": turn(Z, curve(-10, -115, -5, -5, -10)),
        "spine1": quat.mul(turn(X, curve(0, -3, 10, 10, 0)), turn(Z, curve(0, 15, -30, -30, 0))),
    }
    bend = curve(0, 0, crouch, crouch, 0)
    legs = {"thigh": turn(X, -bend), "shin": turn(X, 2 * bend), "foot": turn(X, -bend)}
    root = np.outer(0.86 * (np.cos(np.radians(bend)) - 1), Z)
    return posed(human(), HANGING | moves | both_sides(legs), frames, root)


def chop(frames=50, *, lean=22, both=False):
    """From over its head down in front of it, as its trunk leans in by so many degrees."""
    lift = keyed(frames, (4, 0), (18, -170), (24, -35), (28, -35), (44, 0))
    lean = lean * keyed(frames, (4, 0), (18, -4 / 11), (24, 1), (28, 1), (44, 0))
    arm = quat.mul(turn(X, lift), turn(Y, 80))
    arms = both_sides({"upperarm": arm}) if both else {"upperarm.L": arm}
    return posed(human(), HANGING | arms | {"spine1": turn(X, lean)}, frames)


def backhand(frames=36):
    """The left arm comes up across the chest, and sweeps out to its side by frame 17."""
    up = keyed(frames, (0, 75), (8, 10), (17, 15), (22, 15), (34, 75))
    across = keyed(frames, (0, 0), (8, -100), (11, -100), (17, 5), (22, 5), (34, 0))
    arm = quat.mul(turn(Z, across), turn(Y, up))
    return posed(human(), HANGING | {"upperarm.L": arm, "spine1": turn(Z, across / 6)}, frames)


def kick(frames=45):
    """With the left foot, straight ahead."""
    thigh = keyed(frames, (4, 0), (12, 15), (19, -85), (22, -85), (38, 0))
    shin = keyed(frames, (4, 0), (14, 85), (19, 0))
    return posed(human(), HANGING | {"thigh.L": turn(X, thigh), "shin.L": turn(X, shin)}, frames)


def wave(frames=70):
    up = keyed(frames, (2, 75), (16, -35), (54, -35), (68, 75))
    swing = -45 + 18 * np.sin(np.arange(frames) * 0.45)
    moves = {"upperarm.L": turn(Y, up), "forearm.L": turn(Y, swing * (75 - up) / 110)}
    return posed(human(), HANGING | moves, frames)


def death(frames=60):
    """Straight over backward."""
    angle, height = np.radians(keyed(frames, (8, 0), (38, 88))), human().rest[0, 2]
    root = np.outer(height * np.sin(angle), Y) + np.outer((height - 0.12) * (np.cos(angle) - 1), Z)
    return posed(human(), HANGING | {"hips": turn(X, -np.degrees(angle))}, frames, root)


def _bent_legs(thigh, shin, frames, *, lean, rise=0):
    """With the feet where they were. Angles are from upright, forward at the knee."""
    a, b = np.radians([thigh, shin])
    root = np.outer(0.44 * np.sin(a) - 0.42 * np.sin(b), Y)
    root += np.outer(0.44 * (np.cos(a) - 1) + 0.42 * (np.cos(b) - 1) + rise, Z)
    legs = {"thigh": turn(X, -thigh), "shin": turn(X, thigh + shin), "foot": turn(X, -shin)}
    return posed(human(), HANGING | both_sides(legs) | {"spine1": turn(X, lean)}, frames, root)


def sit(frames=60):
    share = keyed(frames, (5, 0), (32, 1))
    return _bent_legs(88 * share, 5 * share, frames, lean=20 * np.sin(np.pi * share))


def squat(frames=60):
    share = keyed(frames, (5, 0), (32, 1))
    return _bent_legs(85 * share, 42 * share, frames, lean=45 * share)


def jump(frames=60):
    bend = keyed(frames, (4, 0), (16, 1), (22, 0), (36, 0), (42, 0.8), (56, 0))
    rise = (0.4 * (1 - ((np.arange(frames) - 29) / 8) ** 2)).clip(min=0)
    return _bent_legs(55 * bend, 35 * bend, frames, lean=25 * bend, rise=rise)


def hit(frames=26):
    lean = keyed(frames, (1, 0), (5, -24), (22, 0))
    return posed(human(), HANGING | {"spine1": turn(X, lean), "neck": turn(X, lean / 2)}, frames)


def idle(frames=60):
    return posed(human(), HANGING | {"spine1": turn(X, 2 * np.sin(np.arange(frames) / 6))}, frames)


def hover(frames=70):
    share = keyed(frames, (6, 0), (26, 1))
    dangling = both_sides({"foot": turn(X, 55 * share)})
    return posed(human(), HANGING | dangling, frames, np.outer(1.6 * share, Z))
