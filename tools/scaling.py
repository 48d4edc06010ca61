"""Shows how time and memory grow with a batch's size and a clip's length, in a real Blender.

Run it as `python -m tools.scaling`, on Linux. Each row is a Blender of its own.
"""

import sys
import sysconfig
import tempfile
from pathlib import Path

from .blenders import ROOT, find_blender, fresh_profile, run_python
from .pack import build_slim

CASES = [(1, 3_000), (1, 30_000), (10, 100), (100, 100)]  # actions, and the frames of each
_MEASURE = """
import re, sys, time
from pathlib import Path
import bpy
sys.path += {paths!r}
from sata_blender.motion.procedural.skeletons import dog
from tests.blender import scenes
from tests.support import walk

def peak(process):
    status = Path(f"/proc/{{process}}/status").read_text()
    return int(re.search(r"VmHWM:\\s*(\\d+)", status)[1]) / 1024

bpy.ops.preferences.addon_enable(module=scenes.ADDON)
bpy.context.scene.render.fps, settings = 30, bpy.context.scene.sata
scenes.retarget(scenes.animate(walk(cycles=1)), target := scenes.build(dog()))
source = scenes.animate(walk(cycles={frames} // 32 + 1).frames(slice({frames})))
for _ in range({actions}):
    settings.batch.add().action = source.animation_data.action.copy()
settings.use_batch, began = True, time.perf_counter()
scenes.retarget(source, target)
seconds, worker = time.perf_counter() - began, scenes.installed("scene.client").running_worker()
made = sum(bool(each.action) for each in scenes.installed("operators.running").status.outcomes)
with open({table!r}, "a") as table:
    row = made, {frames}, f"{{seconds:.1f}}", round(peak("self")), round(peak(worker.process.pid))
    print("|", " | ".join(map(str, row)), "|", file=table)
"""


def main() -> None:
    blender, paths = find_blender(), [sysconfig.get_path("purelib"), str(ROOT)]
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.md")
        with fresh_profile(blender, build_slim(Path(folder)), sys.executable) as env:
            for actions, frames in CASES:
                code = _MEASURE.format(
                    paths=paths, actions=actions, frames=frames, table=str(table)
                )
                if run_python(blender, code, env):
                    sys.exit(f"{actions} actions of {frames} frames failed.")
        print(
            "| actions | frames | seconds | Blender, MB | worker, MB |",
            "| --- " * 5 + "|",
            sep="\n",
        )
        print(table.read_text(), end="")


if __name__ == "__main__":
    main()
