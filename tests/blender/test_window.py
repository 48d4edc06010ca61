import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import pytest


def test_the_window_stays_live_escape_cancels_and_one_undo_removes_the_result(tmp_path):
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1280x800x24"] if shutil.which("xvfb-run") else []
    if sys.platform == "linux" and not screen and "DISPLAY" not in os.environ:
        pytest.fail("This test needs a display, or xvfb-run.")
    script, out = Path(__file__).with_name("window_script.py"), tmp_path / "facts.json"
    blender = [bpy.app.binary_path, "--factory-startup", "--enable-event-simulate", "-P", script]
    env = os.environ | {"SATA_TEST_PATH": json.dumps(sys.path)}
    done = subprocess.run(
        [*screen, *blender, "--", out],
        env=env,
        timeout=300,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "Traceback" not in done.stderr, done.stderr
    facts = json.loads(out.read_text())
    assert facts.pop("ticks_while_running", 0) > 5, facts
    assert facts == {
        "started": ["RUNNING_MODAL"],
        "after_escape": ["Walk"],
        "after_success": ["Walk", "Walk on Dog"],
        "after_undo": ["Walk"],
        "objects": ["Dog", "Source"],
    }
