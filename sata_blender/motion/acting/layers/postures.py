"""How a body falls, and how it sits."""

from dataclasses import replace

import numpy as np

from ...body.body import Body
from ...core.arrays import FORWARD, length, ramp, smooth
from ..cues import Cues
from ..events import Event
from ..primitive import Primitive
from ..repertoire import Repertoire
from .layer import FOOT_LAG, Layer

_TOPPLES = np.radians([8, 30])
_TOPPLING_SECONDS = 0.12  # a long body is slower to roll over than a human is to drop
_SPRAWLS = 1.6  # the width of its stand over its height: such a body cannot rest on its side
_LOW_HEAD = 0.25  # over its hips, as a share of that width; a higher one would prop it up
_BEHIND_ITS_FEET = 0.45  # where its hips sit, in leg lengths
_STEPS_BACK = 0.15, 0.5  # of the way down


def fall_layer(cues: Cues, event: Event, repertoire: Repertoire, take: int) -> Layer | None:
    phase, primitive = event.phase, (own := repertoire.own("fall", take))
    if not own and (drawn := repertoire.drawn("fall", event, take)):
        primitive = _rolled(repertoire.body, drawn)
        phase = smooth(phase, _TOPPLING_SECONDS * cues.motion.fps).clip(min=0)
    if not primitive:
        return None
    played, name = primitive.at(phase), "fall" + " from its style" * bool(own)
    lifted = np.maximum(ramp(length(played.tilt), *_TOPPLES), ramp(phase, 0.8, 1.2))
    return Layer("fall", event.span, played, event.weight, lifted[:, None], name=name)


def _rolled(body: Body, fall: Primitive) -> Primitive:
    """With folded wings onto its side or, if it is too flat for that, onto its back."""
    feet = body.ends[[leg.sole[-1] for leg in body.legs], 0]
    above = (
        body.ends[[0, *body.chain("spine"), *body.chain("head")], 2].max() - body.root_position[2]
    )
    is_wide = len(feet) > 4 or (len(feet) > 2 and np.ptp(feet) > _SPRAWLS * body.root_height)
    is_flat = is_wide and above < _LOW_HEAD * np.ptp(feet)
    rolls = fall.tilt[:, 1] / fall.tilt[-1, 1] * np.sign(fall.tilt[-1, 1])
    folded = fall.bends * np.array([role.chain != "wing" for role in body.roles])[:, None]
    return replace(
        fall, bends=folded, tilt=np.outer(rolls * np.pi * (0.95 if is_flat else 0.5), [0, 1, 0])
    )


def sit_layer(_cues: Cues, event: Event, repertoire: Repertoire, take: int) -> Layer | None:
    """One pose, which it eases into as its forefeet step back under it."""
    own, legs = repertoire.own("sit", take), repertoire.body.legs
    if not (primitive := own or repertoire.drawn("sit", event, take)):
        return None
    steps = np.zeros((len(event.phase), len(legs)))
    for index, leg in list(enumerate(legs))[2:][-2:]:
        steps[:, index] = ramp(event.weight - FOOT_LAG * (leg.sign < 0), *_STEPS_BACK)
    played = primitive.at(np.full(len(event.phase), np.inf))
    if not own and len(legs) <= 4:  # over its hind feet, it would kneel
        played = replace(
            played, shift=played.shift - _BEHIND_ITS_FEET * repertoire.body.leg_length * FORWARD
        )
    name = "sit" + " from its style" * bool(own)
    return Layer("sit", event.span, played, event.weight, stepped=steps, name=name)
