"""A take on a target, with a style or without: the same for the panel and the command line."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..motion.blending import LatentBlend
from ..motion.body.body import Body
from ..motion.body.poses import Poses
from ..motion.body.rig import Rig
from ..motion.core.arrays import Floats
from ..motion.core.options import Options
from ..motion.core.take import Take
from ..motion.retarget.pipeline import Result, retarget
from .network.inference import Network
from .network.windows import Progress


@dataclass(frozen=True)
class Retargeter:
    base: Network
    style: Path | None
    options: Options
    progress: Progress
    refitting: Progress  # follows a style that has to be fitted to new weights
    network_seconds: list[float] = field(default_factory=list)  # of each plain retarget

    def move(self, take: Take, target: Rig) -> Result:
        if take.blend:
            return (
                self.blend(take, target, passes=5)
                .bake(take.blend[1], take.timeline_fps)
                .noting(take.notes)
            )
        network, options = self._styled(take)

        def timed(poses: Poses, body: Body) -> Poses:
            began, moved = time.perf_counter(), network(poses, body, self.progress)
            self.network_seconds.append(time.perf_counter() - began)
            return moved

        return retarget(take.clip, target, timed, options).noting(take.notes)

    def blend(self, take: Take, target: Rig, passes: int) -> LatentBlend:
        """`passes` is how often half of the network will run, for the progress."""
        network, options = self._styled(take)
        return LatentBlend.of(
            take.clips, target, _Counting(network, self.progress, passes), options
        )

    def _styled(self, take: Take) -> tuple[Network, Options]:
        if not self.style:
            return self.base, self.options
        from .styles import styled  # it brings the trainer with it

        network = styled(self.base, self.style, take.clips, self.refitting)
        return network, replace(self.options, is_styled=True)


@dataclass
class _Counting:
    network: Network
    progress: Progress
    passes: int
    done: int = 0

    def encode(self, poses: Poses) -> Floats:
        return self.network.encode(poses, self._next())

    def decode(self, latents: Floats, body: Body) -> Poses:
        return self.network.decode(latents, body, self._next())

    def _next(self) -> Callable[[float], None]:
        first, self.done = self.done, self.done + 1
        return lambda share: self.progress(min((first + share) / self.passes, 1))
