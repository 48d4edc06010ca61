"""What a retarget, a blend or a generated take gives, in the panel, the command and the API."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from ...errors import SataError
from ..body.rig import Rig
from ..body.root_path import RootPath
from ..core.arrays import Bools, Floats
from ..core.clip import Clip
from ..core.options import Contacts, Options
from ..core.take import Take
from .checks import Spot
from .measurement import Playback
from .report import ReportDraft, no_chains
from .root_motion import Carried

FAILED = "Check failed on"
_FAILURE_SCORE = 1000.0


class Saves(Protocol):
    def save(self, results: Sequence["Result"], path: str | Path, /) -> list["Result"]: ...


@dataclass(frozen=True)
class Correctable:
    """What an animator is offered to correct."""

    contacts: Contacts  # (start, stop) in the clip's frames
    source_chains: list[str]
    target_chains: list[str]


@dataclass(frozen=True, eq=False)
class Result:
    take: Take  # the motion on the target, with its name and its place on a timeline
    root: RootPath | None  # in the world, unless a root bone has it: for one that an export adds
    travel: Floats | None  # [F, 3] in the world, if the object is to carry it
    driven: Bools  # [J] the joints to key; the others keep whatever pose they have
    core: Bools  # [J] the spine and the legs
    limbs: int  # how many the target has, without fins
    options: Options
    correctable: Correctable
    draft: ReportDraft
    report: list[str]
    error_score: (
        float  # to sort a batch by: per cent of foot slide, plus degrees that bones are off
    )
    failures: Sequence[str] = ()  # where it fails its check; they open the report
    worst: Spot | None = None  # where to look first
    action: str = ""  # in Blender, the action that holds it
    network_seconds: float = 0.0
    solve_seconds: float = 0.0
    character: Saves | None = None  # the target, if it came from a file

    @classmethod
    def of(
        cls,
        target: Rig,
        written: Carried,
        driven: set[int],
        options: Options,
        correctable: Correctable,
        draft: ReportDraft,
    ) -> "Result":
        clip, body, joints = written.clip, target.body, np.arange(len(target.skeleton))
        core = target.joints[body.bears_weight | [role.chain == "spine" for role in body.roles]]
        masks = np.isin(joints, list(driven)), np.isin(joints, core)
        take = Take(clip.skeleton.name, clip, 1, len(clip))
        motion = take, written.root, written.travel
        limbs = sum(limb.role.chain != "fin" for limb in body.limbs)
        return cls(*motion, *masks, limbs, options, correctable, draft, [], 0.0).measured()

    @property
    def clip(self) -> Clip:
        return self.take.clip

    @property
    def title(self) -> str:
        return self.take.title

    @property
    def target(self) -> str:
        return self.clip.skeleton.name

    def save(self, path: str | Path) -> "Result":
        """Write it in the format of the path's suffix. Returns it with the report of that file."""
        if not self.character:
            raise SataError("This result's target came from no file, so it cannot be saved.")
        return self.character.save([self], path)[0]

    def measured(self, played: Playback | None = None) -> "Result":
        """With the report of its keys as they play or, by default, of the clip itself."""
        if not played:
            travel = 0 if self.travel is None else self.travel[:, None]
            played = Playback.whole(
                replace(self.clip, positions=self.clip.positions + travel), self.driven
            )
        report, score = self.draft.measure(played)
        worst = self.draft.weakest(played)
        sound = replace(self, report=report, error_score=score, failures=(), worst=worst)
        return sound.failing(self.draft.failures(played))

    def frame_at(self, time: float) -> int:
        """On the timeline."""
        return round(float(self.take.to_timeline(np.array(time))))

    def described(self, spot: Spot) -> str:
        return f"{spot.bone}: {spot.what} at frame {self.frame_at(spot.time)}"

    def plants(self) -> list[tuple[str, int]]:
        """A marker's name and frame for each time that a foot comes down."""
        found = self.draft.feet.plants().items()
        marks = [(f"{leg} plant", self.frame_at(time)) for leg, times in found for time in times]
        return sorted(marks, key=lambda mark: mark[1])

    def failing(self, found: list[Spot]) -> "Result":
        lines = [f"{FAILED} {self.target}, {self.described(spot)}" for spot in found]
        return replace(
            self,
            worst=found[0] if found else self.worst,
            failures=[*lines, *self.failures],
            report=lines + self.report,
            error_score=self.error_score + _FAILURE_SCORE * len(lines),
        )

    def failing_as(self, other: "Result") -> "Result":
        return replace(
            self,
            worst=other.worst if other.failures else self.worst,
            failures=[*other.failures, *self.failures],
            report=[*other.failures, *self.report],
            error_score=self.error_score + _FAILURE_SCORE * len(other.failures),
        )

    def noting(self, notes: list[str]) -> "Result":
        """With these lines in its report, after any failures and doubts."""
        draft = replace(self.draft, opening=notes + self.draft.opening)
        first = len(self.failures) + len(draft.doubts)
        return replace(self, draft=draft, report=self.report[:first] + notes + self.report[first:])

    def doubting(self, doubt: str) -> "Result":
        draft = replace(self.draft, doubts=[doubt, *self.draft.doubts])
        return replace(self, draft=draft).measured()

    def in_action(self, name: str) -> "Result":
        """The action now holds the motion, so a long batch need not keep its arrays too."""
        none = np.zeros((len(self.clip), 0, 3))
        take = replace(
            self.take, clip=Clip(replace(self.clip.skeleton, skin=None), none, none, self.clip.fps)
        )
        draft = replace(self.draft, chains=no_chains())
        return replace(self, take=take, root=None, travel=None, draft=draft, action=name)
