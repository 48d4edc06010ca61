"""An animator's corrections to single chains: another driver, a strength and an offset."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ...body.body import Body, Chain, Motion
from ...body.matching import match_chain
from ...core import quat
from ...core.arrays import FORWARD, LEFT, UP, Floats, cross, length, ramp, sample, unit
from ...core.direction import CorrectionKey
from ...core.options import NOTHING, Correction


class Adjustment(NamedTuple):
    """Of one chain, in each frame or in all."""

    chain: str
    strength: Floats  # [F] or [1]
    angles: Floats  # [F, 3] or [1, 3] in degrees: out, forward and twist

    @classmethod
    def of(cls, steady: Correction) -> "Adjustment":
        strength = 0.0 if steady.driver == NOTHING else steady.strength
        return cls(
            steady.chain,
            np.array([strength]),
            np.array([[steady.out, steady.forward, steady.twist]]),
        )


def keyed_adjustments(keys: Sequence[CorrectionKey], frames: Floats) -> list[Adjustment]:
    """They ease from key to key, and hold before the first and after the last."""
    found = []
    for chain in dict.fromkeys(key.chain for key in keys):
        own = sorted(
            (k.frame, k.strength, k.out, k.forward, k.twist) for k in keys if k.chain == chain
        )
        table = np.array(own)
        rows = np.interp(frames, table[:, 0], np.arange(len(table)))
        is_sparse = np.diff(table[:, 0], append=np.inf)[rows.astype(int)] > 1
        values = sample(table, np.where(is_sparse, rows // 1 + ramp(rows % 1, 0, 1), rows))
        found.append(Adjustment(chain, values[:, 1], values[:, 2:]))
    return found


def correct_chains(source: Motion, motion: Motion, corrections: Sequence[Correction]) -> Motion:
    body = motion.body
    if not corrections:
        return motion
    local = body.on_parents(motion.rotations)
    for correction in corrections:
        drivers = [c for c in source.body.chains if c.label == correction.driver][:1]
        for driver, chain in product(
            drivers, (c for c in body.chains if c.label == correction.chain)
        ):
            bones = [bone for bone in chain.bones if bone]
            local[:, bones] = body.on_parents(_driven_by(source, driver, body, chain))[:, bones]
        _adjust(body, local, Adjustment.of(correction))
    return _in_world(motion, local)


def adjusted(motion: Motion, adjustments: Sequence[Adjustment]) -> Motion:
    local = motion.body.on_parents(motion.rotations)
    for each in adjustments:
        _adjust(motion.body, local, each)
    return _in_world(motion, local)


def _in_world(motion: Motion, local: Floats) -> Motion:
    """What hangs from a corrected chain keeps its own rotations on it."""
    rotations = motion.rotations.copy()
    for bones in motion.body.generations[1:]:
        rotations[:, bones] = quat.mul(rotations[:, motion.body.parents[bones]], local[:, bones])
    return replace(motion, rotations=rotations)


def _adjust(body: Body, local: Floats, change: Adjustment) -> None:
    for chain in (chain for chain in body.chains if chain.label == change.chain):
        bones = [bone for bone in chain.bones if bone]  # the first bone carries all
        local[:, bones] = quat.scale(local[:, bones], change.strength[:, None])
        if bent := chain.main[:1] if chain.sign else [bone for bone in chain.main if bone]:
            offset = quat.from_vector(np.radians(change.angles) / len(bent) @ _axes(body, chain))
            local[:, bent] = quat.mul(local[:, bent], offset[:, None])


def _driven_by(source: Motion, driver: Chain, body: Body, chain: Chain) -> Floats:
    """[F, B, 4] rotations from the chain's carrier. The other side's motion is mirrored."""
    own = quat.relative(source.rotations[:, [driver.carrier]], source.rotations)
    own = quat.mirror(own) if driver.sign * chain.sign < 0 else own
    links = match_chain(source.body, driver, body, chain)
    return np.where(links.found[:, None], links.rotations(own), quat.IDENTITY)


def _axes(body: Body, chain: Chain) -> Floats:
    """[3, 3] the axes that turn the chain outward, forward (if it lies level, up) and on itself."""
    along, side = unit(body.vectors[chain.main].sum(axis=0)), chain.sign or 1

    def toward(direction: Floats) -> Floats:
        axis = cross(along, direction)
        return unit(axis if length(axis) > 0.6 else cross(along, UP))

    return np.stack([toward(side * LEFT), toward(FORWARD), side * along])
