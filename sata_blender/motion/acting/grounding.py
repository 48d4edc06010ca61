"""Brings a body that lies down onto its own skin, which no prior knows."""

from dataclasses import replace

import numpy as np

from ..body.body import Motion
from ..body.skin_proxy import SkinProxy
from ..core import quat
from ..core.arrays import LEFT, LEVEL, TINY, UP, Floats, length, ramp, smooth
from .wings import lying_flat

_ROLLING_SECONDS = 0.04
_ON_ITS_TRUNK, _GOES_LIMP = np.radians([(35, 80), (50, 85)])
_SINKS = 0.8  # of the height of a limp part's tip
_TOO_STEEP = np.radians([85, 60])
_LONG_TRUNK = 2.0, 4.0  # times its height over the floor
_DEEPEST_BOW = 0.38  # of its shoulders' height
_SOFT = "tail", "wing", "tentacle"


def resting_bones(skin: SkinProxy) -> list[int]:
    """Its trunk. A beetle's wing cases are too bulky to give way."""
    body = skin.body
    wings = (limb.bones for limb in body.limbs_of("wing"))
    trunk = [0, *body.chain("spine"), *body.chain("tail")[:1]]
    trunk += [bone for leg in body.legs for bone in leg.girdle]
    return trunk + [bone for wing in wings if skin.is_shell(wing) for bone in wing]


def on_the_floor(motion: Motion, skin: SkinProxy, lies: Floats, sits: Floats) -> Motion:
    """`lies` and `sits` [F] are from 0 to 1."""
    if not (lies.any() or sits.any()):
        return motion
    body, trunk = motion.body, resting_bones(skin)
    tilts = np.arccos(quat.rotate(motion.rotations[:, body.pelvis], UP)[:, 2].clip(-1, 1))
    limp = lies * ramp(tilts, *_GOES_LIMP)
    motion = _laid_flat(motion, limp)
    clear = skin.patch_clearances(motion.matrices)
    lowest = skin.lowest_of(clear, trunk)
    # It tips over its feet, and comes to rest on its trunk.
    legs = skin.lowest_of(clear, trunk + np.flatnonzero(body.bears_weight).tolist())
    tipping = legs + ramp(tilts, *_ON_ITS_TRUNK) * (lowest - legs)
    drop = lies * tipping + sits * np.minimum(lowest, 0)
    motion = motion.shifted(np.outer(-smooth(drop, _ROLLING_SECONDS * motion.fps), UP))
    motion = _limp(motion, limp)
    return replace(motion, rotations=lying_flat(motion, limp))


def off_its_chest(motion: Motion, yaw: Floats, strikes: Floats) -> Motion:
    """A blow that comes down ends on the forelegs, which fold only so far. `strikes` is [F]."""
    if len(motion.body.legs) != 4 or not strikes.any():
        return motion
    back, standing = line_of_its_back(motion)
    drop = (standing - back[:, 2] - motion.root_position[:, 2]).clip(min=0)
    excess = (
        drop - _DEEPEST_BOW * standing * np.tanh((drop / (_DEEPEST_BOW * standing)) ** 2) ** 0.5
    )
    raised = pitch_to(back, back[:, 2] + strikes * excess)
    pitch = quat.about(quat.rotate(quat.yaw(yaw), LEFT), -raised)
    return replace(motion, rotations=quat.mul(pitch[:, None], motion.rotations))


def line_of_its_back(motion: Motion) -> tuple[Floats, float]:
    """[F, 3] from a quadruped's root to the tops of its forelegs, and their height as it stands."""
    tops = [leg.segments[0] for leg in motion.body.legs[-2:]]
    back = motion.starts[:, tops].mean(axis=1) - motion.root_position
    return back, motion.body.starts[tops, 2].mean()


def pitch_to(back: Floats, rises: Floats) -> Floats:
    """[F] the upward pitch that brings the end of `back` [F, 3] to `rises` [F] over its start."""
    sines = np.array([back[:, 2], rises]) / np.maximum(length(back), TINY)
    has, needs = np.arcsin(sines.clip(-1, 1))
    return np.asarray(needs - has)


def _laid_flat(motion: Motion, shares: Floats) -> Motion:
    """The bend that suits a short trunk would lift most of a long one off the floor."""
    body, spine = motion.body, motion.body.chain("spine")
    is_long = ramp(np.ptp(body.ends[[0, *spine], 1]) / body.root_height, *_LONG_TRUNK)
    if body.plan == "serpent":
        spine, is_long = body.backbone + body.chain("neck") + body.chain("head"), np.ones(())
    if not is_long:
        return motion
    turns = quat.identity(len(motion), len(body))
    for bone, parent in enumerate(body.parents.tolist()):
        if bone not in spine:
            turns[:, bone] = turns[:, parent]
            continue
        vectors = motion.ends[:, bone] - motion.starts[:, bone]
        level = quat.between(vectors, vectors * LEVEL)
        # An upright bone has no one way to go down.
        turns[:, bone] = quat.scale(level, ramp(quat.angle(level), *_TOO_STEEP))
    turns = quat.scale(turns, (is_long * shares)[:, None])
    return replace(motion, rotations=quat.mul(turns, motion.rotations))


def _limp(motion: Motion, shares: Floats) -> Motion:
    """Tails, wings, tentacles and a human's arms sink, and the solve stops them at the floor."""
    rotations = motion.rotations.copy()
    body, soft = motion.body, _SOFT + ("arm",) * motion.body.upright
    for chain in (each for each in body.chains if body.roles[each.main[0]].chain in soft):
        chord = motion.ends[:, chain.main[-1]] - motion.starts[:, chain.main[0]]
        height = motion.ends[:, chain.main[-1], 2].clip(0, None)
        sunk = quat.between(chord, chord - np.outer(_SINKS * height, UP))
        rotations[:, chain.bones] = quat.mul(
            quat.scale(sunk, shares)[:, None], rotations[:, chain.bones]
        )
    return replace(motion, rotations=rotations)
