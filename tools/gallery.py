"""Renders the README's pictures: `python -m tools.gallery RIGS`, with the sample rigs' folder."""

import sys
import sysconfig
import tempfile
from pathlib import Path

from PIL import Image

from .blenders import ROOT, find_blender, fresh_profile, run_python
from .pack import build_slim

IMAGES = ROOT / "docs" / "images"
_ACTORS = ["fox", "horse", "trex", "bird"]
_ACTIONS = [
    ("human", "Right Jab", 11),
    ("knight", "2H_Melee_Attack_Chop", 19),
    ("knight", "Sit_Floor_Down", 30),
    ("knight", "Death_A", 24),
    ("knight", "Running_B", 6),
]
_FILM = """
import sys
from pathlib import Path
sys.path.append({root!r})
from tools.stage import film
targets = [Path(path) for path in {targets!r}]
film(Path({source!r}), {action!r}, targets, {frames!r}, Path({folder!r}))
"""
_STOUT = """
import sys
from pathlib import Path
import bpy
sys.path += {paths!r}
from tests.blender import builds, scenes
from tests.support import crossing_arms
from tools.stage import import_rig, render
bpy.ops.preferences.addon_enable(module=scenes.ADDON)
bpy.context.scene.render.fps, human = 30, Path({human!r})
stout = builds.reshape(import_rig(human), "stout")
sources = [import_rig(human, name) for name in ("Sleeping", "Crawl")]
sources += [import_rig(Path({walk!r})), scenes.animate(crossing_arms())]
for knows_skin in (False, True):
    bpy.context.scene.sata.avoid_skin = knows_skin
    for index, source in enumerate(sources):
        (skin,) = builds.meshes_of(stout)[0].modifiers
        skin.object = stout if knows_skin else None
        scenes.retarget(source, stout)
        skin.object = stout
        render(stout, [28], Path({folder!r}, f"{{knows_skin}} {{index}}"), (300, 210))
"""


def _run(code: str, folder: str) -> None:
    blender = find_blender()
    with fresh_profile(blender, build_slim(Path(folder)), sys.executable) as env:
        if run_python(blender, code, env):
            sys.exit("Blender could not render the pictures.")


def _rig(word: str) -> str:
    """A file is named by a word of its name."""
    return str(next(Path(sys.argv[1]).resolve().glob(f"*{word}*.*")))


def stout() -> list[Image.Image]:
    """Four poses on a stout human: by its bones alone, and then with its skin."""
    paths = [sysconfig.get_path("purelib"), str(ROOT)]
    with tempfile.TemporaryDirectory() as name:
        _run(_STOUT.format(paths=paths, human=_rig("human"), walk=_rig("02_01"), folder=name), name)
        return [Image.open(path).convert("RGB") for path in sorted(Path(name).glob("*/*.png"))]


def film(source: str, action: str, targets: list[str], frames: range) -> list[list[Image.Image]]:
    """For each target, its pictures."""
    source_path, *paths = (Path(_rig(word)) for word in (source, *targets))
    with tempfile.TemporaryDirectory() as name:
        code = _FILM.format(
            root=str(ROOT),
            source=str(source_path),
            action=action,
            targets=list(map(str, paths)),
            frames=list(frames),
            folder=name,
        )
        _run(code, name)
        folders = [Path(name) / path.stem for path in paths]
        return [[Image.open(p).convert("RGB") for p in sorted(f.iterdir())] for f in folders]


def acting() -> list[Image.Image]:
    """A row for each action: the source, and then its creatures, at its plainest moment."""
    rows = [
        film(rig, action, [rig, *_ACTORS], range(frame, frame + 1))
        for rig, action, frame in _ACTIONS
    ]
    return [pictures[0] for row in rows for pictures in row]


def tiled(pictures: list[Image.Image], columns: int) -> Image.Image:
    width, height = pictures[0].size
    sheet = Image.new("RGB", (columns * width, len(pictures) // columns * height))
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * width, index // columns * height))
    return sheet


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    walks = film(
        "02_01", "", ["human", "fox", "horse", "trex", "spider", "snake"], range(20, 54, 2)
    )
    first, *rest = (tiled(list(moment), 3).quantize(48) for moment in zip(*walks, strict=True))
    first.save(IMAGES / "walk.gif", save_all=True, append_images=rest, duration=67, loop=0)
    dances = film("human", "Charleston", ["knight", "wolf", "trex"], range(4, 40, 9))
    tiled([picture for dance in dances for picture in dance], 4).save(
        IMAGES / "dance.jpg", quality=85
    )
    tiled(acting(), 1 + len(_ACTORS)).save(IMAGES / "acting.jpg", quality=85)
    tiled(stout(), 4).save(IMAGES / "skin.jpg", quality=85)


if __name__ == "__main__":
    main()
