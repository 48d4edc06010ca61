"""A take on a target: the network, any style, and the options that concern the timeline."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..errors import JobLostError, SataError
from ..motion.acting.repertoire import Teachers
from ..motion.blending import LatentBlend
from ..motion.blending.parts import check_parts
from ..motion.body.body import Body
from ..motion.body.poses import Poses
from ..motion.body.rig import Rig
from ..motion.core.arrays import Floats
from ..motion.core.options import Contacts, Options
from ..motion.core.take import Take
from ..motion.retarget import pipeline
from ..motion.retarget.looping import looped
from ..motion.retarget.placing import Retargeting
from ..motion.retarget.result import Result
from ..paths import WEIGHTS
from .network.inference import Network, cached_network
from .network.memo import Memo, digest, rig_of
from .network.priors import teachers_of
from .network.windows import Progress

_BLEND_PASSES = 9  # of half of the network: both ends in and out, twice, and the mix out
_blends, _styles = Memo[LatentBlend](1), Memo[tuple[Network, Teachers | None]](2)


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
        take = self.trimmed(take)
        if take.blend:
            result = self.blend(take, target).bake(take.blend[1], take.timeline_fps)
        else:
            result = self._retarget(take, target)
        result = replace(result, take=take.with_result(result.clip))
        # Its failures name frames, which only now have their place on the timeline.
        return (result.measured() if result.failures else result).noting(take.notes)

    def trimmed(self, take: Take) -> Take:
        take = take.between(*self.options.frames) if self.options.frames else take
        return looped(take) if self.options.loop else take

    def blend(self, take: Take, target: Rig) -> LatentBlend:
        """Its ends are kept for the next mix."""
        (network, teachers), parts = self._styled(take), take.parts
        check_parts(parts, target.body, target.skeleton.name)
        counting = _CountingPasses(network, self.progress, _BLEND_PASSES)
        key = network, target, digest(*take.clips, self.options.to_json(), sorted(parts))
        found = _blends.get(
            key, lambda: LatentBlend.of(take.clips, target, counting, self.options, teachers, parts)
        )
        return replace(found, blend=replace(found.blend, parts=parts), decode=counting.decode)

    def _retarget(self, take: Take, target: Rig) -> Result:
        (network, teachers), seconds = self._styled(take), []

        def timed(poses: Poses, body: Body) -> Poses:
            began, decoded = time.perf_counter(), network(poses, body, self.progress)
            seconds.append(time.perf_counter() - began)
            return decoded

        contacts, source = _in_clip_frames(self.options.contacts, take), rig_of(take.clip)
        result = pipeline.run(
            Retargeting(take, source, target, timed, self.options, contacts, teachers)
        )
        return replace(result, network_seconds=sum(seconds))

    def _styled(self, take: Take) -> tuple[Network, Teachers | None]:
        teachers = teachers_of(self.base)
        if not (path := self.options.style):
            return self.base, teachers
        from .styles import styled, taught  # it brings the trainer with it

        def made() -> tuple[Network, Teachers | None]:
            network = styled(self.base, path, take.clips, self.refitting)
            is_own = teachers and teachers.autoencoder is self.base
            own = teachers and replace(
                teachers, autoencoder=network if is_own else teachers.autoencoder
            )
            return network, own and taught(own, path)

        sources, stamp = tuple(clip.skeleton.names for clip in take.clips), path.stat()
        return _styles.get((self.base, path, stamp.st_mtime_ns, stamp.st_size, sources), made)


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
