"""How a character goes out to a game engine: the settings, and the files that they make."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

from ...errors import SataError
from .clip_titles import unique

Engine = Literal["unreal", "unity", "godot", "gltf"]
Files = Literal["each", "one"]
Mesh = Literal["with", "without"]
_NOT_IN_A_FILE_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.')
_LONGEST_NAME = 55  # in bytes: Blender's 63, less a number and Godot's mark of a loop


class ExportFile(NamedTuple):
    name: str
    clips: list[str]
    has_mesh: bool


@dataclass(frozen=True)
class Export:
    """What is left empty is taken from the character's profile, and else is as its engine likes."""

    engine: Engine | None = None
    """Send out the deforming bones, the root and the sockets, as this engine expects them."""
    files: Files | None = None
    """A file for each clip, or one for all."""
    mesh: Mesh | None = None
    """Whether a file of clips holds the mesh. By default, the mesh goes out once."""
    name: str = ""
    """What the character's files are called."""
    prefix: str = ""
    """Goes before each clip's name."""
    suffix: str = ""
    """Goes after each clip's name."""

    def __post_init__(self) -> None:
        for name, kind in (("engine", Engine), ("files", Files), ("mesh", Mesh)):
            if getattr(self, name) not in (None, *get_args(kind)):
                raise SataError(f"The export's {name} is one of {', '.join(get_args(kind))}.")
        if not all(isinstance(text, str) for text in (self.name, self.prefix, self.suffix)):
            raise SataError("The export's name, prefix and suffix are text.")

    def over(self, other: "Export") -> "Export":
        return replace(other, **self.to_json())

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Of its engine's format. A folder's files get the first."""
        return (".fbx",) if self.engine in ("unreal", "unity") else (".glb", ".gltf")

    def titled(self, title: str) -> str:
        return self.prefix + title + self.suffix

    def clip_names(self, titles: Sequence[str], loops: Sequence[bool]) -> list[str]:
        short = (self.titled(t).encode()[:_LONGEST_NAME].decode(errors="ignore") for t in titles)
        marks = ("-loop" * (is_loop and self.engine == "godot") for is_loop in loops)
        return [name + mark for name, mark in zip(unique(list(short)), marks, strict=True)]

    def plan(self, clips: list[str], *, has_mesh: bool) -> list[ExportFile]:
        """For these clip names. Unity finds a model's clips by the @ in their files' names."""
        own, suffix = file_name(self.name), self.suffixes[0]
        if (self.files or ("each" if suffix == ".fbx" else "one")) == "one":
            return [ExportFile(own + suffix, clips, self.mesh != "without")]
        joint = "@" if self.engine == "unity" else "_"
        stems = unique([own + joint + file_name(clip) for clip in clips])
        files = [
            ExportFile(stem + suffix, [clip], self.mesh == "with")
            for stem, clip in zip(stems, clips, strict=True)
        ]
        return [ExportFile(own + suffix, [], True)] * (has_mesh and not self.mesh) + files


def file_name(text: str) -> str:
    return _NOT_IN_A_FILE_NAME.sub("_", text)
