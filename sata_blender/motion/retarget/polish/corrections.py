"""An animator's corrections to single chains: another driver, a strength and an offset."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...body.body import Body, Chain, Motion
from ...body.matching import match_chain
from ...core import quat
from ...core.arrays import FORWARD, LEFT, UP, Floats, cross, length, unit
from ...core.options import NOTHING, Correction


def correct_chains(source: Motion, motion: Motion, corrections: Sequence[Correction]) -> Motion:
    """What hangs from a corrected chain keeps its own rotations on it."""
    body = motion.body
    if not corrections:
        return motion
    parents = body.parents.clip(0)
    local = quat.relative(motion.rotations[:, parents], motion.rotations)
    for correction in corrections:
        for chain in (chain for chain in body.chains if chain.label == correction.chain):
            driver = next((c for c in source.body.chains if c.label == correction.driver), None)
            bones = [bone for bone in chain.bones if bone]  # the first bone carries all
            if driver:
                rotations = _driven_by(source, driver, body, chain)
                local[:, bones] = quat.relative(rotations[:, parents], rotations)[:, bones]
            strength = 0.0 if correction.driver == NOTHING else correction.strength
            local[:, bones] = quat.scale(local[:, bones], strength)
            bent = chain.main[:1] if chain.sign else [bone for bone in chain.main if bone]
            for bone in bent:
                offset = (
                    np.radians([correction.out, correction.forward, correction.twist])
                    / len(bent)
                    @ _axes(body, chain)
                )
                local[:, bone] = quat.mul(local[:, bone], quat.from_vector(offset))
    rotations = motion.rotations.copy()
    for bone in range(1, len(body)):
        rotations[:, bone] = quat.mul(rotations[:, parents[bone]], local[:, bone])
    return replace(motion, rotations=rotations)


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
