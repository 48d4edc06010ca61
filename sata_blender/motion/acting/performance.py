"""Lays the events and the gait over the literal pose, and puts the feet where they belong."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from ..body.body import Motion
from ..body.poses import Poses
from ..body.skin_proxy import SkinProxy
from ..core import quat
from ..core.arrays import FORWARD, LEVEL, UP, Floats, envelope, ramp, smooth
from ..core.options import Options
from ..gait.footfalls import Footfall, footfalls
from .answering import answered
from .bearing import own_bends
from .cues import Cues, parts, slowly
from .events import find_events, weights_of
from .events.jumps import is_long_leap
from .feet import HABIT_SECONDS, Footing
from .follow_through import follow_through
from .gaits import Gaits
from .grounding import off_its_chest, on_the_floor
from .layers import Layer, event_layers, gait_layers, weight_of
from .layers.kicks import answers_with_a_kick
from .primitive import bent
from .repertoire import Repertoire
from .seat import seated
from .tentacles import with_waving_tentacles
from .wings import free_wings, opened

_DETAIL_SECONDS, _SWAY_SECONDS, _INERTIA_SECONDS = 0.25, 0.3, 0.06
_DETAIL = 0.4  # of the literal pose's quick movement, which shows through a layer
_RAISED_HAND = 0.2, 0.35  # over the other one, in statures
_GUARD = 0.1  # of the root's height: a human's bent knees are no crouch for a creature


@dataclass(frozen=True, eq=False)
class Performance:
    motion: Motion
    footfalls: list[Footfall]
    down: Floats  # [F] how far it lies or sits in its own way
    names: list[str]  # of what it did in its own way, once for each time
    jumps: bool = False  # so its height is meant, even where no foot is ever down


def perform(
    cues: Cues,
    poses: Poses,
    literal: Motion,
    yaw: Floats,
    repertoire: Repertoire,
    skin: SkinProxy,
    options: Options,
) -> Performance:
    """`poses` are the source's, and they and the `literal` motion are under the heading `yaw`."""
    native = options.native
    found = find_events(cues, repertoire.teachers.prior.classifier)
    events = answered(cues, found, repertoire, options)
    # A leap that is only mimicked also interrupts a gait.
    postures = [event for event in events if event.kind not in ("strike", "hit")]
    leaps = [event for event in found if event not in events and is_long_leap(cues, event)]
    busy = weights_of(postures + leaps, len(cues))
    plain = np.maximum(weights_of(events, len(cues)), 1 - _raises_a_hand(cues))
    feet = _mixed_footfalls(poses, literal, native * plain)
    kicks = [e for e in events if answers_with_a_kick(cues, e, repertoire, options.strike)]
    feet = _kept_down(feet, native * weights_of(kicks, len(cues)) * cues.stands)
    gaits = Gaits.of(cues, feet, repertoire, options.gait, native * (1 - busy))
    literal, feet = gaits.retimed(literal, yaw, feet)
    layers = [
        replace(layer, weight=native * layer.weight)
        for layer in event_layers(cues, events, repertoire, options.strike)
    ]
    layers += gait_layers(gaits, literal.body)
    stands = native * (1 - cues.travels) * cues.motion.body.upright
    own = own_bends(cues, events, literal, yaw, repertoire.rest, stands)
    for wing in free_wings(literal.body) if literal.body.legs and repertoire.skin else []:
        share = 1 - native * (1 - opened(cues, wing.sign))
        own[:, wing.girdle + wing.bones + wing.feathers] *= share[:, None, None]
    motion = _layered(literal, own, yaw, layers, repertoire.rest, stands)
    lies, sits = (weight_of(layers, kind, len(cues)) for kind in ("fall", "sit"))
    motion = off_its_chest(motion, yaw, weight_of(layers, "strike", len(cues)))
    motion = seated(motion, yaw, skin, layers, repertoire.rest)
    motion = on_the_floor(motion, skin, lies, sits)
    motion, feet = Footing(motion, literal, quat.yaw(yaw), layers, stands).placed(feet)
    motion = follow_through(with_waving_tentacles(cues, motion, native * (1 - busy)), native)
    names = [layer.name for layer in layers if layer.name]
    names += [each.name for each in gaits.patterns]
    jumps = any(layer.kind == "jump" for layer in layers)
    return Performance(motion, feet, (lies + sits).clip(max=1), names, jumps)


def _raises_a_hand(cues: Cues) -> Floats:
    """[F] from 0 to 1. A guard, with one fist a little higher, is no gesture."""
    hands = [cues.places(part)[:, 2] for part in parts(cues.motion.body) if part.kind == "forelimb"]
    return ramp(np.ptp(hands, axis=0), *_RAISED_HAND) if hands else np.zeros(len(cues))


def _mixed_footfalls(poses: Poses, literal: Motion, plain: Floats) -> list[Footfall]:
    """A foreleg follows a waving arm, but not one whose blow has another answer."""
    both = (footfalls(poses, literal.body, follows_arms=each) for each in (True, False))
    return [
        Footfall(
            a.shift + plain[:, None] * (b.shift - a.shift),
            np.where(plain > 0.5, b.planted, a.planted),
        )
        for a, b in zip(*both, strict=True)
    ]


def _kept_down(feet: list[Footfall], shares: Floats) -> list[Footfall]:
    """Its own kick lifts them. A foreleg that followed the source's would leave it no support."""
    return [
        Footfall(foot.shift * (1 - shares[:, None]), np.maximum(foot.planted, shares > 0.5))
        for foot in feet
    ]


def _layered(
    literal: Motion, own: Floats, yaw: Floats, layers: list[Layer], rest: Floats, stands: Floats
) -> Motion:
    """`own` [F, B, 3] are its bends without them."""
    body, fps, turn = literal.body, literal.fps, quat.yaw(yaw)
    is_axial = np.array([role.side == "centre" and role.chain != "jaw" for role in body.roles])
    bends, taken = 0 * own, np.zeros(own.shape[:2])
    tilt, shift, grounded = np.zeros((3, len(own), 3))
    for layer in layers:
        weight = layer.weight[:, None]
        shares = weight * layer.bones * np.ones(len(body))
        bends[layer.span] += shares[..., None] * layer.played.bends
        # A serpent keeps its winding.
        taken[layer.span] += shares * ~(is_axial & layer.adds) * (body.plan != "serpent")
        tilt[layer.span] += weight * layer.played.tilt
        if layer.kind not in ("jump", "flight", "wings"):  # those keep the source's height
            shift[layer.span] += weight * layer.played.shift
            grounded[layer.span] += shares[:, [body.pelvis]] * [1, 1, not layer.adds]
    is_loose = ~body.bears_weight & np.array([r.chain not in ("spine", "wing") for r in body.roles])
    detail = _DETAIL * (own - slowly(own, _DETAIL_SECONDS * fps)) * is_loose[:, None]
    if body.plan == "serpent":  # it rolls about its own length, so its winding stays level
        own = quat.rotate(quat.from_vector(-tilt * FORWARD**2)[:, None], own)
    bends += own + taken.clip(max=1)[..., None] * (detail - own)
    bends, shift = _with_inertia(literal, layers, bends, shift)
    rotations = quat.mul(quat.mul(turn, quat.from_vector(tilt))[:, None], bent(body, rest, bends))
    steady = smooth(literal.root_position * LEVEL, _SWAY_SECONDS * fps) + body.root_position * UP
    crouch = slowly(body.root_position[2] - literal.root_position[:, 2], HABIT_SECONDS * fps)
    root = literal.root_position + np.outer(stands * crouch.clip(0, _GUARD * body.root_height), UP)
    root += grounded.clip(max=1) * (steady - root)
    return replace(literal, rotations=rotations, root_position=root + quat.rotate(turn, shift))


def _with_inertia(
    literal: Motion, layers: list[Layer], bends: Floats, shift: Floats
) -> tuple[Floats, Floats]:
    """A whole body cannot follow a fist's snap. Its jaws can."""
    sigma, shares = _INERTIA_SECONDS * literal.fps, np.zeros(len(literal))
    for layer in (each for each in layers if each.adds):
        shares[layer.span] += layer.weight
    if not shares.any():
        return bends, shift
    shares = envelope(shares.clip(max=1), sigma)[:, None]
    is_heavy = np.array([role.chain != "jaw" for role in literal.body.roles])
    return (
        bends + (shares * is_heavy)[..., None] * (smooth(bends, sigma) - bends),
        shift + shares * (smooth(shift, sigma) - shift),
    )


def summary(names: list[str]) -> list[str]:
    """For the report."""
    counted = [name + f" ({count} times)" * (count > 1) for name, count in Counter(names).items()]
    return [f"In its own way: {', '.join(counted)}"] if names else []
