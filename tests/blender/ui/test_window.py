"""Sessions in a real window. Their screenshots land in SATA_PICTURES, if that is set."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import pytest


def play(session, folder, size=None):
    """Without a graphics card, a large window takes long to draw."""
    size = size or (("1400", "1000") if "SATA_PICTURES" in os.environ else ("700", "600"))
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1400x1000x24"] if shutil.which("xvfb-run") else []
    if sys.platform == "linux" and not screen and "DISPLAY" not in os.environ:
        pytest.fail("This test needs a display, or xvfb-run.")
    folder = Path(os.environ.get("SATA_PICTURES", folder))
    blender = [bpy.app.binary_path, "--factory-startup", "--enable-event-simulate"]
    blender += ["--window-geometry", "0", "0", *size]
    done = subprocess.run(
        [*screen, *blender, "-P", Path(__file__).parents[1] / "window.py", "--", session, folder],
        env=os.environ | {"SATA_TEST_PATH": json.dumps(sys.path)},
        timeout=300,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return json.loads((folder / "facts.json").read_text())


def test_the_window_stays_live_and_every_interruption_ends_the_job_cleanly(tmp_path):
    facts = play("interruptions", tmp_path)
    assert facts.pop("ticks_while_running", 0) > 5, facts
    assert facts == {
        "started": ["RUNNING_MODAL"],
        "after_escape": ["Walk"],
        "after_success": ["Walk", "Walk on Dog"],
        "after_undo": [["Walk"], ["Dog", "Source"]],
        "undo_meanwhile": ["Walk"],
        "delete_meanwhile": [["Walk"], "Dog was removed meanwhile, so nothing was changed."],
        "open_meanwhile": [[], True],
    }


def test_corrections_and_a_batch_draw_and_work(tmp_path):
    assert play("corrections", tmp_path) == {"actions": ["Walk", "Walk on Hero"], "results": 2}


def test_the_body_panel_shows_a_doubt_and_one_click_ends_it(tmp_path):
    facts = play("body", tmp_path)
    reading, limbs, has_doubts = facts["first_guess"]
    assert has_doubts
    assert facts["confirmed"] == [reading, limbs, False]
    assert facts["next"][0] != reading
    assert facts["reset"] == facts["first_guess"]


def test_two_of_four_arms_become_wings_through_the_panel(tmp_path):
    facts = play("six_limbs", tmp_path)
    assert facts["first_guess"][1] == "4 arms, 2 legs and a head", facts
    assert facts["mended"][1] == "2 arms, 2 legs, 2 wings and a head", facts
    assert facts["limb_error"] < 6  # its long arms give way to the floor


def test_a_blend_follows_its_slider_and_undo(tmp_path):
    facts = play("blending", tmp_path)
    assert list(facts.values()) == [True] * 3, facts


def test_a_result_is_directed_live_and_then_applied(tmp_path):
    facts = play("directing", tmp_path)
    assert list(facts.values()) == [True] * 8, facts


def test_a_folder_of_clips_goes_onto_two_characters_and_out_to_their_engines(tmp_path):
    clips = [f"Hero_{name}.fbx" for name in ("jump", "sit", "walk", "wave")]
    assert play("exporting", tmp_path) == {"files": ["Fox.glb", "Hero.fbx", *clips]}


def test_blender_stays_usable_while_it_learns(tmp_path):
    facts = play("learning", tmp_path)
    assert facts.get("outlived_escape_and_undo"), facts
    assert facts["style"].startswith("//Dog-style-")


def test_the_worker_starts_with_the_panel_and_takes_are_there_to_choose(tmp_path):
    assert play("generating", tmp_path) == {
        "started_by_the_panel": True,
        "after_cancel": [],
        "takes": [f"Sneak forward, jump #{seed} on Fox" for seed in range(3)],
        "copied": True,
    }
