"""Drives the panel's operator in a real window. `test_window.py` starts it, and reads its facts."""

import json
import os
import shutil
import subprocess
import sys
import time
import traceback
from pathlib import Path

import bpy

sys.path += json.loads(os.environ["SATA_TEST_PATH"])
from sata_blender.motion.procedural.skeletons import dog
from tests.blender import scenes
from tests.support import walk
from tools.stage import select

OUT = Path(sys.argv[-1])
facts = {}


def press(window, key, **modifiers):
    for value in ("PRESS", "RELEASE"):
        window.event_simulate(key, value, x=400, y=400, **modifiers)


def session():
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    status = scenes.installed("operators.running").status
    with bpy.context.temp_override(window=window, area=area):
        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.context.scene.sata.source = scenes.animate(walk(cycles=8).frames(slice(-9)))
        select(scenes.build(dog()))
        bpy.ops.ed.undo_push(message="Set up")
    area.spaces.active.show_region_ui = True
    yield
    next(region for region in area.regions if region.type == "UI").active_panel_category = "SATA"

    def click():
        with bpy.context.temp_override(window=window, area=area):
            return sorted(bpy.ops.sata.retarget("INVOKE_DEFAULT", True))

    facts["started"] = click()
    while status.progress[0] < 0.25:
        yield
    press(window, "ESC")
    while status.progress:
        yield
    facts["after_escape"] = bpy.data.actions.keys()
    click()
    facts["ticks_while_running"] = 0
    while status.progress:
        facts["ticks_while_running"] += 1
        yield
    facts["after_success"] = bpy.data.actions.keys()
    yield from range(5)
    if shutil.which("import"):
        subprocess.run(["import", "-window", "root", OUT.with_suffix(".png")], check=True)
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.ed.undo()
    yield
    facts["after_undo"] = bpy.data.actions.keys()
    facts["objects"] = sorted(bpy.data.objects.keys())


def tick(steps=session(), deadline=time.monotonic() + 240):  # noqa: B008
    try:
        next(steps)
        if time.monotonic() < deadline:
            return 0.02
    except StopIteration:
        pass
    except Exception:  # noqa: BLE001
        facts["error"] = traceback.format_exc()
    OUT.write_text(json.dumps(facts))
    os._exit(0)


bpy.context.preferences.view.show_splash = False
bpy.ops.preferences.addon_enable(module=scenes.ADDON)
bpy.app.timers.register(tick, first_interval=1, persistent=True)
