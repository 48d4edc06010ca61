"""Writes BVH text."""

import io
from pathlib import Path

import numpy as np

from ....saving import write_whole
from .file import Bvh


def write(path: Path, bvh: Bvh) -> None:
    children: dict[int, list[int]] = {}
    for index, joint in enumerate(bvh.joints):
        children.setdefault(joint.parent, []).extend([index] * joint.in_file)
    text, order = io.StringIO(), list[int]()
    text.write("HIERARCHY\n")
    todo: list[tuple[int | None, str]] = [(root, "") for root in reversed(children[-1])]
    while todo:
        place, indent = todo.pop()
        if place is None:
            text.write(f"{indent}}}\n")
            continue
        joint = bvh.joints[place]
        title = f"{'ROOT' if joint.parent < 0 else 'JOINT'} {joint.name}"
        offset = " ".join(np.format_float_positional(x, 9, trim="0") for x in joint.offset)
        lines = ["End Site" if joint.is_site else title, "{", f"\tOFFSET {offset}"]
        if not joint.is_site:
            lines.append(" ".join(["\tCHANNELS", str(len(joint.channels)), *joint.channels]))
        text.writelines(f"{indent}{line}\n" for line in lines)
        order += bvh.columns[place].values()
        todo += [
            (None, indent),
            *((child, indent + "\t") for child in children.get(place, [])[::-1]),
        ]
    frame_time = np.format_float_positional(bvh.frame_time, 12)
    text.write(f"MOTION\nFrames: {len(bvh.values)}\nFrame Time: {frame_time}\n")
    np.savetxt(text, bvh.values[:, order], fmt="%.6f")
    write_whole(path, text.getvalue().encode("utf-8", "surrogateescape"))
