"""Looping motion for any body, from a handful of numbers."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..body import ik
from ..body.body import Body, Limb, Motion
from ..body.matching import places
from ..body.poses import NETWORK_FPS
from ..core import quat
from ..core.arrays import FORWARD, LEFT, UP, Floats, ramp


@dataclass(frozen=True)
class Gait:
    """Lengths are in leg lengths, angles in radians, and lags in cycles."""

    frames: int = 32  # in one cycle
    step: float = 0.7  # how far the body moves while a foot is down
    duty: float = 0.6  # the share of the cycle for which it is down
    side_lag: float = 0.5  # of the right foot behind the left
    pair_lag: float = 0.5  # of each pair of legs behind the next one back
    lift: float = 0.11
    crouch: float = 0.02
    bob: float = 0.018
    arm_swing: float = 0.4
    wave: float = 0.15  # of the tail
    tail_pitch: float = 0.0
    neck_pitch: float = 0.0
    flap: float = 0.0  # a body that flaps is in the air

    @classmethod
    def random(cls, rng: Generator, body: Body) -> "Gait":
        runs = rng.random() < 0.35
        return cls(
            frames=int(rng.integers(11, 20) if runs else rng.integers(20, 44)),
            step=rng.uniform(0.3, 0.9),
            duty=rng.uniform(0.3, 0.45) if runs else rng.uniform(0.52, 0.7),
            side_lag=rng.uniform(0, 0.15) if runs and rng.random() < 0.6 else 0.5,
            pair_lag=rng.choice([0.5, 0.5, 0.25, rng.uniform(0.3, 0.6)]),
            lift=rng.uniform(0.08, 0.35),
            crouch=rng.uniform(0, 0.08) if rng.random() < 0.7 else rng.uniform(0.1, 0.35),
            bob=rng.uniform(0, 0.08 if runs else 0.025),
            arm_swing=rng.uniform(0, 0.4),
            wave=rng.uniform(0.05, 0.4) if body.legs else rng.uniform(0.25, 0.8),
            tail_pitch=rng.normal(-0.1, 0.3) * bool(body.legs),
            neck_pitch=rng.normal(0.05, 0.25) * bool(body.legs),
            flap=rng.uniform(0.2, 0.9) if body.has_wings and rng.random() < 0.6 else 0.0,
        )


def animate_gait(body: Body, gait: Gait, cycles: int = 1) -> Motion:
    """The gait, straight ahead. The last frame repeats the first."""
    phase = np.arange(gait.frames * cycles + 1) / gait.frames
    rotations = _trunk(body, gait, phase)
    height = gait.bob * np.cos(4 * np.pi * (phase - gait.duty / 2)) - gait.crouch - gait.bob
    height = (0.8 + 0.1 * np.sin(2 * np.pi * phase)) if gait.flap else height * bool(body.legs)
    root_position = (
        body.root_position
        + (np.outer(phase * gait.step / gait.duty, FORWARD) + np.outer(height, UP))
        * body.leg_length
    )
    for limb in body.limbs:
        rotations[:, limb.girdle + limb.bones + limb.feathers] = rotations[:, [limb.carrier]]
        if not limb.bears_weight or gait.flap:
            rotations[:, limb.bones] = quat.mul(
                rotations[:, limb.bones], _swing(body, limb, gait, phase)
            )
    starts, _ = body.place(rotations, root_position)
    for index, limb in enumerate([] if gait.flap else body.legs):
        own = (phase + (limb.sign < 0) * gait.side_lag + index // 2 * gait.pair_lag) % 1
        ankle, tilt = _footfall(body, limb, gait, own)
        wanted = ankle + root_position * [1, 1, 0] - starts[:, limb.segments[0]]
        rotations[:, limb.segments] = ik.reach(body, limb, rotations, wanted)
        rotations[:, limb.foot] = tilt[:, None]
    return Motion(body, rotations, root_position, NETWORK_FPS)


def _trunk(body: Body, gait: Gait, phase: Floats) -> Floats:
    rotations, angle = quat.identity(len(phase), len(body)), 2 * np.pi * phase[:, None]
    spine, tail = body.chain("spine"), body.backbone or body.chain("tail")
    twist = (0.08 if body.legs else 0.25 * gait.wave) * np.cos(angle)
    rotations[:, spine] = quat.yaw(twist * np.linspace(-1, 1, len(spine)))
    if gait.side_lag < 0.25:  # a gallop rocks and arches the back
        arch = np.sin(angle + np.linspace(0, 1, len(spine)))
        rotations[:, spine] = quat.about(LEFT, 0.15 * arch * bool(body.legs))
    along = places(body, tail)
    waves = 0.3 if body.legs else 0.3 + len(tail) / 14
    wave = gait.wave * (0.2 + 0.8 * along) * np.sin(angle - 2 * np.pi * waves * along)
    rotations[:, tail] = quat.mul(quat.yaw(wave), quat.about(LEFT, gait.tail_pitch * (0.5 + along)))
    nod = gait.neck_pitch + 0.03 * np.sin(2 * angle)
    rotations[:, body.chain("neck")] = quat.about(LEFT, nod)
    rotations[:, body.chain("head") + body.chain("jaw")] = quat.about(LEFT, 0.5 * nod)
    return rotations


def _swing(body: Body, limb: Limb, gait: Gait, phase: Floats) -> Floats:
    """[F, bones, 4] for a limb that is off the ground."""
    along, angle = places(body, limb.bones), 2 * np.pi * phase[:, None]
    if limb.bears_weight:
        return quat.about(LEFT, 0.6 + 0.5 * along + 0.08 * np.sin(angle))
    if limb.role.chain == "arm":
        swing = gait.arm_swing * limb.sign * np.cos(angle)
        bend = (np.arange(len(along)) > 0) * (0.35 - 0.5 * swing) * body.upright
        return quat.mul(quat.about(FORWARD, 0.1 * limb.sign), quat.about(LEFT, swing - bend))
    if limb.role.chain == "wing" and not gait.flap:  # folded back along the body
        fold = quat.yaw(limb.sign * (0.8 + 0.6 * along) + 0.03 * np.sin(angle))
        return quat.mul(fold, quat.about(FORWARD, -0.25 * limb.sign))
    beat = max(gait.flap, 0.15) * (0.7 + 0.6 * along) * np.sin(angle - 1.2 * along)
    return quat.about(FORWARD, limb.sign * beat)


def _footfall(body: Body, limb: Limb, gait: Gait, phase: Floats) -> tuple[Floats, Floats]:
    """The ankle [F, 3] from under the root, and the foot's rotation. It lands at phase 0."""
    swing = np.clip((phase - gait.duty) / (1 - gait.duty), 0, 1)
    ahead = gait.step * (0.5 + (ramp(swing, 0, 1) - phase) / gait.duty)
    ahead -= 0.12 * gait.step * bool(limb.foot)  # the heel rises behind, which lengthens the leg
    up = gait.lift * np.sin(np.pi * swing) ** 2
    tip = body.ends[limb.sole[-1]] + (np.outer(ahead, FORWARD) + np.outer(up, UP)) * body.leg_length
    tilt = quat.about(
        LEFT, 0.7 * ramp(phase, 0.65 * gait.duty, 1.15 * gait.duty) * ramp(swing, 0.85, 0.2)
    )
    return tip - quat.rotate(tilt, body.vectors[limb.foot].sum(axis=0)), tilt
