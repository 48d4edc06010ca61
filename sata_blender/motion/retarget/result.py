"""What a retarget, a blend or a generated take gives, in the panel, the command and the API."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from ...errors import SataError
from ..body.rig import Rig
from ..core.arrays import Bools, Floats
from ..core.clip import Clip
from ..core.options import Contacts, Options
from ..core.take import Take
from .measurement import Playback
from .report import ReportDraft, no_chains

FAILED = "Check failed on"
_FAILURE_SCORE = 1000.0


class Saves(Protocol):
    def save(self, results: Sequence["Result"], path: str | Path) -> list["Result"]: ...


@dataclass(frozen=True)
class Correctable:
    """What an animator is offered to correct."""

    contacts: Contacts  # (start, stop) in the clip's frames
    source_chains: list[str]
    target_chains: list[str]


@dataclass(frozen=True, eq=False)
class Result:
    take: Take  # the motion on the target, with its name and its place on a timeline
    travel: Floats | None  # [F, 3] in the world, if the object is to carry it
    driven: Bools  # [J] the joints to key; the others keep whatever pose they have
    core: Bools  # [J] the spine and the legs
    options: Options
    correctable: Correctable
    draft: ReportDraft
    report: list[str]
    error_score: (
        float  # to sort a batch by: per cent of foot slide, plus degrees that bones are off
    )
    failures: Sequence[str] = ()  # where it fails its check; they open the report
    action: str = ""  # in Blender, the action that holds it
    network_seconds: float = 0.0
    solve_seconds: float = 0.0
    character: Saves | None = None  # the target, if it came from a file

    @classmethod
    def of(
        cls,
        target: Rig,
        written: tuple[Clip, Floats | None],
        driven: set[int],
        options: Options,
        correctable: Correctable,
        draft: ReportDraft,
    ) -> "Result":
        (clip, travel), body, joints = written, target.body, np.arange(len(target.skeleton))
        core = target.joints[body.bears_weight | [role.chain == "spine" for role in body.roles]]
        masks = np.isin(joints, list(driven)), np.isin(joints, core)
        take = Take(clip.skeleton.name, clip, 1, len(clip))
        return cls(take, travel, *masks, options, correctable, draft, [], 0.0).measured()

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
        found = [
            (bone, f"{what} at frame {self.take.to_timeline(np.array(time)):.0f}")
            for bone, what, time in self.draft.failures(played)
        ]
        return replace(self, report=report, error_score=score, failures=()).failing(found)

    def failing(self, found: list[tuple[str, str]]) -> "Result":
        """With more failures, each a bone and what is wrong with it."""
        lines = [f"{FAILED} {self.target}, {bone}: {what}" for bone, what in found]
        return replace(
            self,
            failures=[*lines, *self.failures],
            report=lines + self.report,
            error_score=self.error_score + _FAILURE_SCORE * len(lines),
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
        take = replace(
            self.take, clip=Clip.at_rest(replace(self.clip.skeleton, skin=None)), blend=None
        )
        return replace(
            self, take=take, travel=None, draft=replace(self.draft, chains=no_chains()), action=name
        )
