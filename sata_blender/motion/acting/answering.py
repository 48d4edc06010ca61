"""Which of a source's events a target does in its own way. It mimics the others."""

from ..body.body import Body
from ..core.options import Options
from .cues import Cues
from .events import Event
from .events.postures import is_on_its_belly
from .repertoire import Repertoire

_LEVEL_BUILDS = {"quadruped", "dinosaur"}  # which bite and recoil alike


def answered(
    cues: Cues, events: list[Event], repertoire: Repertoire, options: Options
) -> list[Event]:
    """Between like bodies, the network carries an event over, unless another way is asked for."""
    source, body, own = cues.motion.body, repertoire.body, repertoire.teachers.own.examples
    kinds = {movement.split()[0] for movement in own}
    kinds |= set() if options.strike == "auto" else {"strike"}
    kinds |= {"strike", "hit", "fall", "sit", "jump"} if source.upright else set()
    is_flat = body.plan != "biped" and bool(body.legs) and is_on_its_belly(cues)
    kinds |= {"fall"} if _build(source) != _build(body) and not is_flat else set()
    kinds |= {"strike", "hit", "sit"} if {_build(source), _build(body)} - _LEVEL_BUILDS else set()
    kinds |= {"sit"} if len(body.legs) == 2 < len(source.legs) else set()
    kinds |= set() if source.has_wings or not (body.has_wings or body.legs) else {"flight"}
    kinds -= set() if body.legs else {"sit", "jump"}
    if body.plan == "biped":
        kinds -= {"jump", "flight"}
    elif body.has_upright_chest:  # a centaur's arms strike as the source's do
        kinds &= {"fall"} if body.legs[2:] else set()
    return [event for event in events if event.kind in kinds]


def _build(body: Body) -> str:
    return {"dragon": "quadruped", "bird": "dinosaur"}.get(body.plan, body.plan)
