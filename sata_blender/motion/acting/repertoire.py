"""What a target can do: the movements of its own clips if it has any, and else the prior's."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..body.body import Body
from ..body.skin_proxy import SkinProxy
from ..body.surface import Surface
from ..core import quat
from ..core.arrays import LEFT, Floats, length
from .amplitudes import with_amplitudes
from .cues import parts
from .events import Event
from .own_clips import OwnClips
from .primitive import Primitive, bends_between, bent, rests_spread
from .prior import UPRIGHT, Autoencoder, Decoder, Prior
from .wing_folding import with_folded_wings

_OF_HUMANOIDS, _ON_TWO_LEGS = ("lunge", "slam", "fall", "sit"), ("walk", "run")
_CYCLES = "gallop", "flight", *_ON_TWO_LEGS
_FROM_THE_STANCE = ("sit", "jump", *_CYCLES)  # others add to how it stands


@dataclass(frozen=True, eq=False)
class Teachers:
    """Where a repertoire comes from, for any body."""

    prior: Prior
    autoencoder: Autoencoder
    own: OwnClips = field(default_factory=OwnClips)


@dataclass(frozen=True, eq=False)
class Repertoire:
    teachers: Teachers
    body: Body
    seed: int
    skin: SkinProxy | None = None  # to fold its wings by; a style holds them its own way

    @cached_property
    def rest(self) -> Floats:
        """[B, 4] how it stands. The stance itself may have spread wings, or a stiff tail."""
        latents = np.tile(self.teachers.prior.standing, (4, 1))
        decoded = self.teachers.autoencoder.decode(latents, self.body).rotations[1]
        return with_folded_wings(self.skin, decoded) if self.skin else decoded

    @cached_property
    def flesh(self) -> SkinProxy:
        """Standard flesh, so that its timing does not depend on a mesh."""
        return SkinProxy(self.body, Surface.standard(self.body))

    @cached_property
    def _left(self) -> Decoder:
        return Decoder.of(self.teachers.autoencoder, self.body)

    @cached_property
    def _right(self) -> Decoder:
        return Decoder.of(self.teachers.autoencoder, self.body.mirrored())

    @cached_property
    def usual_strikes(self) -> list[Primitive]:
        """As it would lunge and slam with no source to answer."""
        return [found for name in ("lunge", "slam") if (found := self.drawn(name, None, 0))]

    def own(self, movement: str, take: int) -> Primitive | None:
        example = self.teachers.own.choose(movement, self.seed + take, self.body)
        return example.primitive(self.rest) if example else None

    def drawn(
        self, movement: str, event: Event | None, take: int, gains: Floats | None = None
    ) -> Primitive | None:
        """One draw, not a mean of several, at the size of real ones. `gains` [K] reshape it."""
        is_upright = self.body.plan == "biped" and movement in _OF_HUMANOIDS
        name = UPRIGHT * (is_upright or movement in _ON_TWO_LEGS) + movement
        if not (model := self.teachers.prior.movements.get(name)):
            return None
        stroke, sign = event and event.stroke, event.sign if event else 1
        rng, decoder = (
            np.random.default_rng([self.seed, take]),
            self._left if sign > 0 else self._right,
        )
        wishes = model.asked.shape[1]
        unusual = model.unusual(stroke.wishes) if stroke and wishes else np.zeros(wishes)
        primitive = decoder.primitive(model.draw(self.body, unusual, rng))
        primitive = primitive if gains is None else primitive.scaled(gains)
        is_cycle = movement in _CYCLES
        primitive = with_amplitudes(decoder.body, primitive, model.amplitudes, is_cycle=is_cycle)
        primitive = primitive if sign > 0 else primitive.mirrored()
        is_whole_pose = is_upright or movement in _FROM_THE_STANCE
        return self._from_rest(primitive, movement) if is_whole_pose else primitive

    def _from_rest(self, primitive: Primitive, movement: str) -> Primitive:
        body, is_flight = self.body, movement == "flight"
        stance = _spread(body) if is_flight else quat.identity(len(body))
        bends = bends_between(body, self.rest, bent(body, stance, primitive.bends))
        bends[:, [role.chain == "wing" for role in body.roles]] *= is_flight
        return replace(primitive, bends=bends)

    def can_strike_with(self, kind: str) -> bool:
        return any(part.kind == kind for part in parts(self.body))


def _spread(body: Body) -> Floats:
    """[B, 4] the stance, with its wings out to the sides."""
    rotations = quat.identity(len(body))
    for wing in (x for x in body.limbs if x.role.chain == "wing" and not rests_spread(body)):
        bones = [bone for bone in wing.bones if length(body.vectors[bone]) > 0]
        rotations[bones] = quat.between(body.vectors[bones], wing.sign * LEFT)
        for feather in wing.feathers:
            rotations[feather] = rotations[body.parents[feather]]
    return rotations
