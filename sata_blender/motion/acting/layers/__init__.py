"""Each event and gait as a layer over the literal pose."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...body.body import Body
from ...core.options import Striker
from ..cues import Cues
from ..events import Event
from ..gaits import Gaits
from ..repertoire import Repertoire
from .blows import blow_layer
from .jumps import flight_layer, jump_layer, wing_layer
from .layer import Layer, weight_of
from .postures import fall_layer, sit_layer

__all__ = ["Layer", "event_layers", "gait_layers", "weight_of"]


def gait_layers(gaits: Gaits, body: Body) -> Iterator[Layer]:
    for pattern in gaits.patterns:
        if pattern.primitive:
            played = pattern.primitive.in_cycles(gaits.cycles)
            layer = Layer("gait", slice(None), played, pattern.weight, lifted=1.0)
            yield layer if pattern.is_whole else _on_its_arms(layer, body)


def _on_its_arms(layer: Layer, body: Body) -> Layer:
    bones = np.array([role.chain == "arm" for role in body.roles], float)
    played = replace(layer.played, shift=0 * layer.played.shift)
    return replace(layer, kind="arms", played=played, lifted=0.0, bones=bones)


def event_layers(
    cues: Cues, events: list[Event], repertoire: Repertoire, striker: Striker
) -> Iterator[Layer]:
    others = {"fall": fall_layer, "sit": sit_layer, "jump": jump_layer, "flight": flight_layer}
    for event in events:
        make = others.get(event.kind) or partial(blow_layer, asked=striker)
        # Each copy of a loop's event is the same take, and only the clip's own is reported.
        moment = cues.origin + (event.moment - cues.origin) % (cues.cycle or len(cues))
        take = sum(e.kind == event.kind and cues.origin <= e.moment < moment for e in events)
        if layer := make(cues, event, repertoire, take):
            is_copy = moment != event.moment and len(event.phase) < len(cues)
            yield replace(layer, name="") if is_copy else layer
        if event.kind == "jump" and (wings := wing_layer(event, repertoire)):
            yield wings
