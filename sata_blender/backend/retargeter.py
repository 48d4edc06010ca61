"""A take on a target: the network, any style, and the options that concern the timeline."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..errors import JobLostError, SataError
from ..motion.acting.repertoire import Teachers
from ..motion.blending import LatentBlend
from ..motion.body.body import Body
from ..motion.body.poses import Poses
from ..motion.body.rig import Rig
from ..motion.core.arrays import Floats
from ..motion.core.options import Contacts, Options
from ..motion.core.take import Take
from ..motion.retarget.looping import looped
from ..motion.retarget.pipeline import retarget
from ..motion.retarget.result import Result
from ..paths import WEIGHTS
from .network.inference import Network, cached_network
from .network.priors import teachers_of
from .network.windows import Progress

_BLEND_PASSES = 5  # of half of the network: both ends in and out, and the mix out


@dataclass(frozen=True)
class Retargeter:
    base: Network
    options: Options
    progress: Progress = lambda _: None
    refitting: Progress = lambda _: None  # follows a style that has to be fitted to new weights

    @classmethod
    def of(cls, options: Options, progress: Callable[[float, str], object]) -> "Retargeter":
        """`progress` gets the share done, and any news of a wait."""
        try:
            network = cached_network(options.weights or WEIGHTS, options.model)
        except SataError as error:  # no other clip of a batch would fare better
            raise JobLostError(str(error)) from error
        refitting = "Fitting the style to these weights, once"
        return cls(
            network,
            options,
            lambda done: progress(done, ""),
            lambda done: progress(done, refitting),
        )

    def run(self, take: Take, target: Rig) -> Result:
        take = take.between(*self.options.frames) if self.options.frames else take
        take = looped(take) if self.options.loop else take
        if take.blend:
            result = self.blend(take, target, _BLEND_PASSES).bake(take.blend[1], take.timeline_fps)
        else:
            result = self._retarget(take, target)
        result = replace(result, take=take.with_result(result.clip))
        # Its failures name frames, which only now have their place on the timeline.
        return (result.measured() if result.failures else result).noting(take.notes)

    def blend(self, take: Take, target: Rig, passes: int) -> LatentBlend:
        """`passes` is how often half of the network will run, for the progress."""
        network, teachers = self._styled(take)
        counting = _CountingPasses(network, self.progress, passes)
        return LatentBlend.of(take.clips, target, counting, self.options, teachers)

    def _retarget(self, take: Take, target: Rig) -> Result:
        (network, teachers), seconds = self._styled(take), []

        def timed(poses: Poses, body: Body) -> Poses:
            began, decoded = time.perf_counter(), network(poses, body, self.progress)
            seconds.append(time.perf_counter() - began)
            return decoded

        result = retarget(
            take.clip,
            target,
            timed,
            self.options,
            _in_clip_frames(self.options.contacts, take),
            teachers,
            take.object_motion,
        )
        return replace(result, network_seconds=sum(seconds))

    def _styled(self, take: Take) -> tuple[Network, Teachers | None]:
        teachers = teachers_of(self.base)
        if not self.options.style:
            return self.base, teachers
        from .styles import styled, taught  # it brings the trainer with it

        network = styled(self.base, self.options.style, take.clips, self.refitting)
        if teachers and teachers.autoencoder is self.base:
            teachers = replace(teachers, autoencoder=network)
        return network, teachers and taught(teachers, self.options.style)


def _in_clip_frames(contacts: Contacts, take: Take) -> Contacts:
    """From first and last frames on the timeline, to (start, stop) in the clip."""
    return {
        leg: [
            (int(np.ceil(first - 1e-3)), int(np.floor(last + 1e-3)) + 1)
            for first, last in take.to_clip_frames(np.reshape(spans, (-1, 2)))
        ]
        for leg, spans in contacts.items()
    }


@dataclass
class _CountingPasses:
    network: Network
    progress: Progress
    passes: int
    done: int = 0

    def encode(self, poses: Poses) -> Floats:
        return self.network.encode(poses, self._next())

    def decode(self, latents: Floats, body: Body) -> Poses:
        return self.network.decode(latents, body, self._next())

    def _next(self) -> Progress:
        first, self.done = self.done, self.done + 1
        return lambda share: self.progress(min((first + share) / self.passes, 1))
