"""Plays one of `window_sessions` in a real window, for `test_window.py`."""

import json
import os
import sys
import time
import traceback
from pathlib import Path

import bpy

sys.path += json.loads(os.environ["SATA_TEST_PATH"])
from tests.blender import scenes, window_sessions

NAME, FOLDER = sys.argv[-2], Path(sys.argv[-1])
facts = {}


def session():
    window = window_sessions.Window(FOLDER)
    with window.context():
        bpy.data.batch_remove(list(bpy.data.objects))
    window.area.spaces.active.show_region_ui = True
    yield
    next(r for r in window.area.regions if r.type == "UI").active_panel_category = "SATA"
    yield from getattr(window_sessions, NAME)(window, facts)


def tick(steps=session(), deadline=time.monotonic() + 240):  # noqa: B008
    try:
        is_hurried = next(steps) == "hurry"
        if time.monotonic() < deadline:
            return 0.002 if is_hurried else 0.02
    except StopIteration:
        pass
    except Exception:  # noqa: BLE001
        facts["error"] = traceback.format_exc()
    (FOLDER / "facts.json").write_text(json.dumps(facts))
    os._exit(0)


bpy.context.preferences.view.show_splash = False
if "SATA_PICTURES" not in os.environ:
    bpy.context.preferences.system.viewport_aa = "OFF"
bpy.ops.preferences.addon_enable(module=scenes.ADDON)
bpy.app.timers.register(tick, first_interval=1, persistent=True)
