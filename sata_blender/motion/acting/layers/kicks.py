"""Four legs buck, and two kick out ahead. It is a rule, since few real clips show a kick."""

import numpy as np

from ...body.ik import reach
from ...core import quat
from ...core.arrays import FORWARD, LEFT, UP, Floats, ramp, unit
from ...core.options import Striker
from ..cues import Cues
from ..events import Event
from ..primitive import Primitive, bends_between, bent
from ..repertoire import Repertoire
from .layer import Layer
from .rearing import pitch_share

_BUCK, _LEAN_BACK = np.radians([26, -22])
_HEAD_BACK = 0.6  # the share of that which the neck takes back
_RISES, _LANDS, _KICKS, _DRAWS_IN = (0.4, 1.6), (2.9, 2.15), (1.1, 2.0), (2.7, 2.1)  # in phase
# From the hip, in the leg's lengths.
_TUCKED, _BEHIND, _AHEAD = unit(np.outer([0.3, -4, 5], FORWARD) - UP) * [[0.6], [0.98], [0.95]]
_OTHER_LEG = 0.85  # of the way


def answers_with_a_kick(cues: Cues, event: Event, repertoire: Repertoire, asked: Striker) -> bool:
    is_free = asked == "auto" and not repertoire.teachers.own.strikers()
    can = len(repertoire.body.legs) in (2, 4) and cues.stands[event.moment] > 1 / 2
    return bool(event.movement == "strike foot" and is_free and can)


def kick_layer(event: Event, repertoire: Repertoire) -> Layer:
    body, rest, phase = repertoire.body, repertoire.rest, event.phase
    high, bucks = ramp(phase, *_RISES) * ramp(phase, *_LANDS), len(body.legs) == 4
    out = ramp(phase, *_KICKS) * ramp(phase, *_DRAWS_IN)
    bends = np.zeros((len(phase), len(body), 3))
    bends[:, 0] = np.outer(high, LEFT) * (_BUCK * pitch_share(body) if bucks else _LEAN_BACK)
    bends[:, (body.chain("neck") + body.chain("head"))[:1]] = -_HEAD_BACK * bends[:, :1]
    rotations = bent(body, rest, bends)
    kicking = [leg for leg in body.legs[:2] if bucks or leg.sign == event.sign]
    for leg in kicking:
        now = quat.rotate(rotations[:, leg.segments], body.vectors[leg.segments]).sum(axis=1)
        share = out[:, None] * (1 if leg.sign == event.sign else _OTHER_LEG)
        goal = _TUCKED + share * ((_BEHIND if bucks else _AHEAD) - _TUCKED)
        goal = now + high[:, None] * (goal * body.lengths[leg.segments].sum() - now)
        shin = quat.inverse(rotations[:, leg.segments[-1:]])
        rotations[:, leg.segments] = reach(body, leg, rotations, goal)
        turn = quat.mul(rotations[:, leg.segments[-1:]], shin)
        rotations[:, leg.foot] = quat.mul(turn, rotations[:, leg.foot])
    standing = [leg.segments[0] for leg in body.legs if leg not in kicking] or [0]

    def pivot(pose: Floats) -> Floats:
        return np.asarray(body.place(pose, body.root_position)[0][:, standing].mean(axis=1))

    shift = pivot(rest[None]) - pivot(rotations)
    played = Primitive(bends_between(body, rest, rotations), 0 * shift, shift)
    lifted = np.outer(ramp(high, 0, 0.3), [leg in kicking for leg in body.legs])
    return Layer("strike", event.span, played, event.weight, lifted, name="kick")
