"""How a wing that was modelled spread is folded along the body."""

import numpy as np

from ..body.body import Body, Limb
from ..body.matching import places
from ..body.skin_proxy import SkinProxy
from ..core import quat
from ..core.arrays import FORWARD, LEFT, TINY, UP, Floats, cross, length, reject, unit
from .wings import free_wings

_SPREAD, _RAISED, _NOT_BACK = 0.55, 0.2, 0.6  # cosines of its span: out, out if it rises, and back
# From straight out to straight back: by the place along the wing.
_SWEEPS = (0.1, 0.45, 1.0), np.radians([60, 88, 96])
_FIRST_SWEEP, _LEADS = np.radians([74, -10])
_LOOSER = 1.0, 0.9, 0.8, 0.7, 0.6, 0.5  # shares of those, for a wing that has to clear its trunk
_FAN, _WEB = 0.2, 0.5  # the shares that are left of a fan's spread, and of a trailing feather's
_DRAPE, _STEEPEST = np.radians([40, 80])  # from level, toward the back
_KEPT_RISE = 0.3  # of the slope that it was modelled with
_HANGS = -0.5  # the sine of a membrane's slope
_ROOM = 0.7  # of the shoulder's height


def with_folded_wings(skin: SkinProxy, rest: Floats) -> Floats:
    """The standing pose [B, 4]. The network folds only wings that are like those it has seen."""
    body, rest = skin.body, rest.copy()
    for wing in free_wings(body) if body.legs else []:
        bones, pair = wing.bones + wing.feathers, (wing.role, wing.role.mirrored())
        rest[wing.girdle + bones] = rest[wing.carrier]
        if all(_is_spread(body, limb) for limb in body.limbs if limb.role in pair):
            rest[bones] = quat.mul(rest[wing.carrier], _folded(skin, wing))
    return rest


def _span(body: Body, wing: Limb) -> Floats:
    """Its direction to the tip that is furthest out."""
    reaches = body.ends[wing.bones + wing.feathers] - body.starts[wing.bones[0]]
    return unit(reaches[(wing.sign * reaches[:, 0]).argmax()])


def _is_spread(body: Body, wing: Limb) -> bool:
    out, back, up = _span(body, wing) * [wing.sign, 1, 1]
    is_beating = up > 0 or body.ends[wing.bones + wing.feathers, 2].min() < 0
    return bool(out > _SPREAD or (is_beating and out > _RAISED and back < _NOT_BACK))


def _folded(skin: SkinProxy, wing: Limb) -> Floats:
    """[bones and feathers, 4]: swept back beside the trunk, and laid on the flank."""
    body, bones, out = skin.body, wing.bones + wing.feathers, wing.sign * LEFT
    back, sweeps = _tailward(body, wing), _sweeps(skin, wing)
    ways = np.outer(np.cos(sweeps), out) + np.outer(np.sin(sweeps), back)
    found: dict[int, Floats] = {}
    for bone, way in zip(bones, ways, strict=True):
        carried = found.get(body.parents[bone], quat.IDENTITY)
        found[bone] = quat.mul(quat.between(quat.rotate(carried, body.vectors[bone]), way), carried)
    trailing, chord = _trailing_edge(skin, wing)
    aside = (body.starts[bones[0]] + body.lengths[wing.bones] @ ways[: len(wing.bones)]) @ out
    # A broad wing stands steeper, or it would cross its twin.
    least = _DRAPE * (len(body.legs) <= 4)
    drape = np.clip(np.arccos(np.clip(aside / max(chord, TINY), 0, 1)), least, _STEEPEST)
    now = quat.rotate(found[wing.bones[-1]], trailing)
    roll = max(drape - np.arctan2(now @ cross(LEFT, back), -now @ out), 0)
    roll *= body.upright or trailing[2] > _HANGS
    rolled = _carriers(body, wing, sweeps)
    rolls = quat.about(ways[rolled], wing.sign * roll * np.sin(sweeps[rolled]))
    return quat.mul(rolls, np.array([*found.values()]))


def _carriers(body: Body, wing: Limb, sweeps: Floats) -> list[int]:
    """For a feather, the place of its bone if that points back. For all others, their own."""
    bones = wing.bones + wing.feathers
    swept = {bone: place for place, bone in enumerate(wing.bones) if sweeps[place] > 0}
    return [
        swept.get(body.parents[bone], place) if bone in wing.feathers else place
        for place, bone in enumerate(bones)
    ]


def _sweeps(skin: SkinProxy, wing: Limb) -> Floats:
    """Of its bones and feathers. A forearm that points forward folds that way."""
    body, count, span = skin.body, len(wing.bones), _span(skin.body, wing)
    vectors, out = body.vectors[wing.bones + wing.feathers], unit(span * [1, 0, 1])
    now = np.arctan2(vectors @ (-UP if body.upright else -FORWARD), vectors @ out)
    sweeps = np.pi / 2 + _FAN * (now - np.pi / 2)
    sweeps[:count] = np.interp(places(body, wing.bones), *_SWEEPS)
    sweeps[0] = min(sweeps[0], _FIRST_SWEEP)
    if count > 2 and now[1] < _LEADS:
        sweeps[:2] = _FIRST_SWEEP, -_FIRST_SWEEP
    carriers = np.array(_carriers(body, wing, sweeps))
    trails = carriers != np.arange(len(sweeps))
    sweeps[trails] = (sweeps[carriers] + _WEB * (now - now[carriers]))[trails]
    top = body.starts[wing.bones[0]]
    trunk = skin.surface.points[np.isin(skin.surface.owners, [0, *body.chain("spine")])]
    beside = trunk if body.upright else trunk[trunk[:, 2] > top[2]]
    needed, lengths = np.abs(beside[:, 0]).max(initial=0) - abs(top[0]), body.lengths[wing.bones]
    clear = (x for x in _LOOSER if lengths @ np.cos(x * sweeps[:count]) > 2 * needed)
    return sweeps * next(clear, _LOOSER[-1])


def _trailing_edge(skin: SkinProxy, wing: Limb) -> tuple[Floats, float]:
    """Its direction from the bones, and how far their own skin reaches that way."""
    body, span, surface = skin.body, _span(skin.body, wing), skin.surface
    rows = np.isin(surface.owners, wing.bones)
    offsets = reject(surface.offsets[rows, 0], unit(body.vectors[surface.owners[rows]]))
    behind = reject(body.vectors[wing.feathers], span) if wing.feathers else offsets
    hangs = (behind @ reject(UP, span)).sum() < _HANGS * length(behind).sum() - TINY
    trailing = unit(reject(-UP if hangs else -FORWARD, span))
    return trailing, float((offsets @ trailing).max(initial=0))


def _tailward(body: Body, wing: Limb) -> Floats:
    """On an upright body that is down, as far as the floor allows. A raised wing stays higher."""
    room = _ROOM * body.starts[wing.bones[0], 2] / body.lengths[wing.bones].sum()
    rise = _KEPT_RISE * np.arcsin(np.clip(_span(body, wing)[2], 0, 1))
    slope = np.arcsin(np.clip(room, 0, 1)) if body.upright else -rise
    return -np.cos(slope) * FORWARD - np.sin(slope) * UP
