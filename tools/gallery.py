"""Renders the README's pictures: `python -m tools.gallery RIGS`, with the sample rigs' folder."""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from .blenders import ROOT, find_blender, fresh_profile, run_python
from .pack import build_slim

IMAGES = ROOT / "docs" / "images"
_FILM = """
import sys
from pathlib import Path
sys.path.append({root!r})
from tools.stage import film
targets = [Path(path) for path in {targets!r}]
film(Path({source!r}), {action!r}, targets, {frames!r}, Path({folder!r}))
"""


def film(source: str, action: str, targets: list[str], frames: range) -> list[list[Image.Image]]:
    """For each target, its pictures. Files are named by a word of their names."""
    source_path, *paths = (
        next(Path(sys.argv[1]).resolve().glob(f"*{word}*.*")) for word in (source, *targets)
    )
    blender = find_blender()
    with tempfile.TemporaryDirectory() as name:
        code = _FILM.format(
            root=str(ROOT),
            source=str(source_path),
            action=action,
            targets=list(map(str, paths)),
            frames=list(frames),
            folder=name,
        )
        with fresh_profile(blender, build_slim(Path(name)), sys.executable) as env:
            if run_python(blender, code, env):
                sys.exit("Blender could not render the pictures.")
        folders = [Path(name) / path.stem for path in paths]
        return [[Image.open(p).convert("RGB") for p in sorted(f.iterdir())] for f in folders]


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


if __name__ == "__main__":
    main()
