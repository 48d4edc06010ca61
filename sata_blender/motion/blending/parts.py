"""A mix for each chain, so that legs walk while arms throw."""

from collections.abc import Mapping

import numpy as np

from ...errors import SataError
from ..body.body import Body
from ..core import quat
from ..core.arrays import Bools, Floats

Parts = Mapping[
    str, float
]  # by chain, its share of the mix. Others follow A. Empty: the whole body


def check_parts(parts: Parts, body: Body, name: str) -> None:
    if unknown := [part for part in parts if part not in body.labels]:
        raise SataError(f"{name} has no {unknown[0]} to blend, but {', '.join(body.labels)}.")
    if not all(0 <= share <= 1 for share in parts.values()):
        raise SataError("Each part's share of the mix is from 0 to 1.")


def legs_share(parts: Parts, body: Body) -> float:
    """Timing, travel and the hips go with what the body stands on."""
    labels = [leg.label for leg in body.legs] or ["spine"]
    return float(np.mean([parts.get(label, 0.0) for label in labels])) if parts else 1.0


def bone_shares(parts: Parts, body: Body) -> Floats:
    """[B]"""
    shares = np.full(len(body), float(not parts))
    for chain in body.chains if parts else ():
        shares[chain.bones] = parts.get(chain.label, 0.0)
    shares[[0, body.pelvis]] = legs_share(parts, body)
    return shares


def carrying(body: Body) -> Bools:
    """[B] the hips and the legs."""
    return body.bears_weight | np.isin(np.arange(len(body)), [0, body.pelvis])


def mixed_on_parents(body: Body, local: Floats, mixed: Floats) -> Floats:
    """`mixed` [F, B, 4], with all but the hips and the legs at their `local` rotations.

    So an arm moves on whatever chest it is given.
    """
    parents, rotations, is_kept = body.parents.clip(0), mixed.copy(), carrying(body)
    for generation in body.generations:
        bones = generation[~is_kept[generation]]
        rotations[:, bones] = quat.mul(rotations[:, parents[bones]], local[:, bones])
    return rotations
