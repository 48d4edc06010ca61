"""The files that hold rigs and clips."""

from collections.abc import Callable
from pathlib import Path

from ...errors import SataError

WRITTEN = (".bvh", ".fbx", ".glb", ".gltf", ".blend")
READ = (*WRITTEN, ".vrm", ".vrma")
GLTF = (".glb", ".gltf", ".vrm", ".vrma")


def is_bvh(path: Path) -> bool:
    """Whatever is none of Blender's formats is taken for BVH."""
    return path.suffix.lower() not in READ[1:]


def nearest_written(path: Path) -> str:
    """The suffix of results on a target in this file."""
    return ".bvh" if is_bvh(path) else path.suffix if path.suffix.lower() in WRITTEN else ".glb"


def clips_in(folder: Path, is_wanted: Callable[[Path], bool] = lambda _: True) -> list[Path]:
    """In the folder and below it."""
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in READ and path.is_file() and not path.name.startswith(".")
        if is_wanted(path)
    ]
    if not paths:
        raise SataError(f"{folder} holds no {', '.join(READ)} file.")
    return paths
