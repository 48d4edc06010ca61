"""How a body jumps, and how it flies."""

import numpy as np

from ...body.loops import in_whole_cycles
from ...core.arrays import ramp
from ..cues import Cues
from ..events import STAGES, Event
from ..events.jumps import APEX
from ..repertoire import Repertoire
from .layer import Layer, raised_feet

_IN_THE_AIR, _WINGS_OPEN = (1.0, 0.7), (1.8, 1.0)  # in phase, from the apex
_DOWNSTROKE = 1.4  # the phase of a jump at the middle of it
_PADDLES = 0.25  # the least effort of a swimmer or a climber, in statures a second


def jump_layer(_cues: Cues, event: Event, repertoire: Repertoire, take: int) -> Layer | None:
    own = repertoire.own("jump", take)
    if not (primitive := own or repertoire.drawn("jump", event, take)):
        return None
    played, aloft = primitive.at(event.phase), ramp(np.abs(event.phase - APEX), *_IN_THE_AIR)
    lifted = np.maximum(raised_feet(played, repertoire, is_own=bool(own)), aloft[:, None])
    name = "jump" + " from its style" * bool(own)
    return Layer("jump", event.span, played, event.weight, lifted, name=name)


def wing_layer(event: Event, repertoire: Repertoire) -> Layer | None:
    """One beat for a jump, whose downstroke ends at the top. Its own jump has its own wings."""
    body = repertoire.body
    if not body.has_wings or repertoire.own("jump", 0):
        return None
    if not (beat := repertoire.own("flight", 0) or repertoire.drawn("flight", None, 0)):
        return None
    weight = event.weight * ramp(np.abs(event.phase - APEX), *_WINGS_OPEN)
    wings = np.array([role.chain == "wing" for role in body.roles]) * 1.0
    return Layer(
        "wings", event.span, beat.in_cycles((event.phase - _DOWNSTROKE) / 2), weight, bones=wings
    )


def flight_layer(cues: Cues, event: Event, repertoire: Repertoire, take: int) -> Layer | None:
    """Without wings it holds the top of a jump, unless the source has more to show."""
    beats, own = event.phase / STAGES["flight"], repertoire.own("flight", take)
    if repertoire.body.has_wings:
        beat = own or repertoire.drawn("flight", event, take)
        played = beat and beat.in_cycles(
            in_whole_cycles(beats, cues.cycle * (len(beats) == len(cues)))
        )
    else:
        is_still = np.median(cues.effort[event.span]) < _PADDLES
        jump = repertoire.drawn("jump", event, take) if is_still else None
        played = jump and jump.at(np.full(len(beats), APEX))
    name = "flight" + " from its style" * bool(own)
    return Layer("flight", event.span, played, event.weight, 1.0, name=name) if played else None
