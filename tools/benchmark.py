"""Measures, in a real Blender on Linux, how a job grows with its work and how a preview keeps up.

Run it as `python -m tools.benchmark [enabling] [analysis] [growth] [bones] [preview] [live]`.
Each row is a Blender of its own.
"""

import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from .blenders import ROOT, find_blender, fresh_profile, run_python
from .pack import build_slim

CASES = [
    (1, 3_000),
    (1, 10_000),
    (1, 30_000),
    (10, 100),
    (100, 100),
]  # actions, and the frames of each
_GROWTH = """
import re, sys, time
from pathlib import Path
import bpy
sys.path += {paths!r}
from sata_blender.motion.procedural.skeletons import dog
from tests.blender import scenes
from tests.support import walk

def megabytes(process, field):
    status = Path(f"/proc/{{process}}/status").read_text()
    return int(re.search(field + r":\\s*(\\d+)", status)[1]) // 1024

bpy.ops.preferences.addon_enable(module=scenes.ADDON)
bpy.context.scene.render.fps, settings = 30, bpy.context.scene.sata
scenes.retarget(scenes.animate(walk(cycles=1)), target := scenes.build(dog()))
source = scenes.animate(walk(cycles={frames} // 32 + 1).frames(slice({frames})))
for _ in range({actions}):
    settings.batch.add().action = source.animation_data.action.copy()
bpy.context.view_layer.update()
settings.use_batch, before, began = True, megabytes("self", "VmRSS"), time.perf_counter()
scenes.retarget(source, target)
seconds = time.perf_counter() - began
worker = scenes.installed("scene.jobs.client").running_worker()
made = len(scenes.installed("operators.base").status.results)
time.sleep(22)
memory = ("self", "VmHWM"), (worker.process.pid, "VmHWM"), (worker.process.pid, "VmRSS")
with open({table!r}, "a") as table:
    row = made, {frames}, f"{{seconds:.1f}}", before, *(megabytes(*each) for each in memory)
    print("|", " | ".join(map(str, row)), "|", file=table)
"""
_PREVIEW = """
import sys
from pathlib import Path
sys.path += {paths!r}
from tests.blender.ui.test_window import play
rigs = ("fox", "human", "rigify")[:{frames}]
columns = [play(f"{{rig}}_{actions}", Path({table!r}).parent, ("640", "480")) for rig in rigs]
with open({table!r}, "a") as table:
    for name in columns[0]:
        print("|", name, *(f"| {{each[name]:.1f}}" for each in columns), "|", file=table)
"""
_ENABLING = """
import time, bpy
began = time.perf_counter()
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.sata_blender")
with open({table!r}, "a") as table:
    print(f"| {{1000 * (time.perf_counter() - began):.0f}} |", file=table)
"""
_ANALYSIS = """
import sys, time
import bpy, numpy as np
sys.path += {paths!r}
from sata_blender.motion.procedural import mess
from sata_blender.motion.procedural.random_bodies import humanoid, random_body
from sata_blender.motion.procedural.skeletons import dog
from tests.blender import scenes
from tests.support import SHARED
from tools.stage import import_rig

bpy.ops.preferences.addon_enable(module=scenes.ADDON)
scenes.analysis_of(scenes.build(dog()))
rig = random_body(rng := np.random.default_rng(0), humanoid)
flesh, size = rig.bones(), rig.bounds()[1]
for corrupt in mess.MESSES:
    corrupt(rig, rng)
for bone in rng.choice(flesh, 2500 - len(rig.bones())):  # as a film rig's muscles
    bone.grow(["muscle"], bone.point + rng.normal(0, 0.015 * size, (2, 3)), "other")
clips = {{"messy": rig.clip(), "messy and nameless": mess.nameless(rig.clip())}}
rigs = [(name, scenes.build(clip.skeleton)) for name, clip in clips.items()]
for _, armature in rigs:
    scenes.add_skin(armature)
rigs += [(path.name, import_rig(path)) for path in SHARED.glob("rigs/*_human.glb")]
for name, armature in rigs:
    began = time.perf_counter()
    found = scenes.analysis_of(armature)
    middle = time.perf_counter()
    type(found.rig).of(found.sample)
    seconds = f"{{time.perf_counter() - middle:.3f}} | {{middle - began:.3f}}"
    with open({table!r}, "a") as table:
        row = f"{{name}}, read as {{found.rig.body.plan}}", len(armature.pose.bones), seconds
        print("|", " | ".join(map(str, row)), "|", file=table)
"""
_BONES = """
import sys, time
import bpy, numpy as np
sys.path += {paths!r}
from sata_blender.motion.procedural.skeletons import dog, human
from tests.blender import scenes
from tests.support import from_joints, joints_of, walk

bpy.ops.preferences.addon_enable(module=scenes.ADDON)
bpy.context.scene.render.fps, count, is_hair = 30, {frames}, {actions!r} == "hair"
scenes.retarget(source := scenes.animate(walk(cycles=3)), scenes.build(dog()))
joints, rng = joints_of(human() if is_hair else dog()), np.random.default_rng(0)
top, links = ("head", 10) if is_hair else ("hips", count)
for index in range(count):
    parent = f"b{{index - 1}}" if index % links else top
    step = (0, 0.005, -0.04) if is_hair else (0, 1 / count, 0)
    start = rng.normal(0, 0.05, 3) + (0, 0.05, 0.1) if is_hair else (0, 0.1, 0)
    joints[f"b{{index}}"] = parent, joints[parent][1] + (step if index % links else start)
target, began = scenes.build(from_joints("Big", joints)), time.perf_counter()
scenes.retarget(source, target)
with open({table!r}, "a") as table:
    print(f"| {actions} | {{count}} | {{time.perf_counter() - began:.1f}} |", file=table)
"""
_PARTS: dict[str, tuple[list[str], str, list[Any]]] = {
    "analysis": (["rig", "bones", "seconds", "with reading it"], _ANALYSIS, [(0, 0)]),
    "bones": (
        ["as", "further bones", "seconds"],
        _BONES,
        [(kind, count) for kind in ("hair", "one chain") for count in (500, 1000, 2000)],
    ),
    "enabling": (["ms to enable: the first time, and then again"], _ENABLING, [(0, 0)] * 2),
    "growth": (
        ["actions", "frames", "seconds", "before, MB", "Blender, MB", "worker, MB", "idle, MB"],
        _GROWTH,
        CASES,
    ),
    "preview": (["measure", "fox", "human", "Rigify"], _PREVIEW, [("preview", 3)]),
    "live": (["measure", "fox", "human"], _PREVIEW, [("live", 2)]),
}


def main() -> None:
    blender, paths = find_blender(), [sysconfig.get_path("purelib"), str(ROOT)]
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.md")
        with fresh_profile(blender, build_slim(Path(folder)), sys.executable) as env:
            for header, script, cases in (_PARTS[name] for name in sys.argv[1:] or _PARTS):
                with table.open("a") as file:
                    print(f"\n| {' | '.join(header)} |\n{'| --- ' * len(header)}|", file=file)
                for actions, frames in cases:
                    code = script.format(
                        paths=paths, actions=actions, frames=frames, table=str(table)
                    )
                    if run_python(blender, code, env):
                        sys.exit("The benchmark failed.")
        print(table.read_text())


if __name__ == "__main__":
    main()
