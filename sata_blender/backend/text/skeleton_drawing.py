"""A resting skeleton from the front, the side and the top, with its bones numbered."""

import io

import numpy as np
from PIL import Image, ImageDraw

from ...motion.anatomy.tree import Tree

_PIXELS, _MARGIN = 640, 40
# The directions that are right and up in each picture.
_VIEWS = {
    "front (its left is on the right)": [(1, 0, 0), (0, 0, 1)],
    "its left side (it faces left)": [(0, 1, 0), (0, 0, 1)],
    "top (it faces down)": [(1, 0, 0), (0, 1, 0)],
}


def draw_skeleton(tree: Tree, numbered: list[int]) -> bytes:
    """A PNG file."""
    image = Image.new("RGB", (len(_VIEWS) * _PIXELS, _PIXELS), "white")
    pen, body = ImageDraw.Draw(image), tree.points[tree.joints]
    centred = (tree.points - (body.min(axis=0) + body.max(axis=0)) / 2) / tree.size
    for index, (title, axes) in enumerate(_VIEWS.items()):
        flat = centred @ np.transpose(axes) * [1, -1] * (_PIXELS - 2 * _MARGIN)
        spots = [tuple(spot) for spot in (flat + np.array([index + 0.5, 0.5]) * _PIXELS).tolist()]
        pen.text((index * _PIXELS + 10, 6), title, "black", font_size=16)
        for joint, parent in tree.parent.items():
            pen.line([spots[parent], spots[joint]], "steelblue", 3)
        for number, joint in enumerate(numbered):
            pen.circle(spots[joint], 3, "black")
            pen.text(tuple(np.add(spots[joint], (5, -6))), str(number), "firebrick", font_size=13)
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
