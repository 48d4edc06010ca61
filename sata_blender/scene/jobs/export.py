"""Sends results out to a game engine. Another Blender does it on a copy of the character."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy

from ...errors import SataError
from ...motion.core.export import Export, file_name
from ...saving import check_not_read, replacing
from ...wire import Message
from ..character import parts_of
from ..stored.profile import profile_of
from ..stored.record import record_of
from ..tasks import Handle, Task, staged
from ..write.garments import garments_of
from .client import Backend, worker_for
from .files import with_this_blender


@dataclass(frozen=True)
class FolderExport:
    """No file gets into the folder until all have been made."""

    scene: Handle
    folder: Path
    overwrite: bool
    lines: list[str] = field(default_factory=list)  # on what it has done

    def check(self, armatures: Sequence[Any]) -> None:
        if self.folder.is_file():
            raise SataError(f"{self.folder} is a file: choose a folder for the export.")
        names = [file_name(_settings(each).name).casefold() for each in armatures]
        if twins := [
            each.name for each, n in zip(armatures, names, strict=True) if names.count(n) > 1
        ]:
            raise SataError(f"{' and '.join(twins)} are exported under one name: change one.")

    def run(
        self, backend: Backend, actions: dict[Handle, list[Handle]], first: float = 0.0
    ) -> Task[None]:
        """`actions` are by armature. Its progress goes on from `first`."""
        share, kept = (1 - first) / len(actions), 0
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            made = Path(scratch, "files")
            for index, (armature, own) in enumerate(actions.items()):
                steps = self._one(backend, armature, own, made)
                label = f"Exporting {armature.name}"
                reply = yield from staged(steps, first + index * share, share, label)
                self.lines.extend(reply.fields["notes"])
                kept += reply.fields["kept"]
            records = filter(None, (record_of(each()) for own in actions.values() for each in own))
            sources, files = [Path(r.file) for r in records if r.file], sorted(made.iterdir())
            for file in files:
                check_not_read(self.folder / file.name, sources)
            self.folder.mkdir(parents=True, exist_ok=True)
            for file in files:
                with replacing(self.folder / file.name) as partial:
                    shutil.copyfile(file, partial)
        self.lines.insert(
            0, f"Exported {len(files)} file{'s' * (len(files) != 1)} to {self.folder.name}"
        )
        if kept:
            self.lines.append(f"Check the folder: {kept} there already, and kept. Tick Overwrite")

    def _one(
        self, backend: Backend, armature: Handle, actions: list[Handle], out: Path
    ) -> Generator[float | None, None, Message]:
        yield 0.0
        scene, rig, path = self.scene(), armature(), out.with_name("character.blend")
        parts = parts_of([rig, *garments_of(rig, scene.objects)], scene.objects)
        own = [each() for each in actions]
        names = Counter(record.name for record in map(record_of, own) if record)
        self.lines.extend(
            f"Check {rig.name}: it has {count} results called {name}, so they are numbered"
            for name, count in names.items()
            if name and count > 1
        )
        bpy.data.libraries.write(str(path), {*parts, *own}, path_remap="ABSOLUTE", fake_user=True)
        units, is_there = scene.unit_settings, self.folder.is_dir() and not self.overwrite
        fields = {
            "path": str(path),
            "objects": [each.name for each in parts],
            "armature": rig.name,
            "actions": [each.name for each in own],
            "fps": scene.render.fps / scene.render.fps_base,
            "unit": 1.0 if units.system == "NONE" else units.scale_length,
            "export": _settings(rig).to_json(),
            "out": str(out),
            "kept in": str(self.folder) if is_there else "",
        }
        return (yield from worker_for(backend).run(with_this_blender("export", fields)))


def _settings(armature: Any) -> Export:
    return profile_of(armature).export.over(Export("gltf", name=armature.name))
