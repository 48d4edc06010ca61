import csv
import shutil

import numpy as np
import pytest

from sata_blender.motion.files import bvh
from sata_blender.paths import WEIGHTS
from tests.support import limb_error, sata
from tools.blenders import find_blender


def test_retarget_gives_the_targets_hierarchy_the_sources_frames(files):
    source, target, out = files / "clips" / "walk.bvh", files / "tall.bvh", files / "out.bvh"
    assert "Matched exactly" in sata("retarget", source, target, "-o", out).stdout
    assert out.read_text().split("MOTION")[0] == target.read_text().split("MOTION")[0]
    theirs, ours = bvh.read(source).clip(), bvh.read(out).clip()
    assert (len(ours), ours.fps) == (len(theirs), theirs.fps)
    assert limb_error(theirs, ours) < 2
    assert np.abs(ours.positions[..., 2].min(axis=1)).max() < 0.01


@pytest.mark.parametrize(
    ("source", "out", "words"),
    [
        ("cut.bvh", "out.bvh", "cut.bvh cannot be read: it is cut short"),
        ("none.bvh", "out.bvh", "none.bvh: No such file"),
        ("clips/walk.bvh", "tall.bvh", "tall.bvh is one of the inputs"),
        ("clips/walk.bvh", "nowhere/out.bvh", "cannot be written"),
        ("clips/walk.bvh", "out.fxb", "end its name in .bvh, .fbx"),
    ],
)
def test_bad_input_gets_one_sentence_and_no_output(files, source, out, words):
    (files / "cut.bvh").write_bytes((files / "clips" / "walk.bvh").read_bytes()[:-300])
    before = {path: path.read_bytes() for path in files.rglob("*.*")}
    result = sata("retarget", files / source, files / "tall.bvh", "-o", files / out)
    assert result.returncode == 1
    assert words in result.stderr
    assert result.stderr.count("\n") == 1
    assert {path: path.read_bytes() for path in files.rglob("*.*")} == before


def test_arguments_in_the_wrong_order_are_pointed_out(files):
    walk, rig, out = files / "clips/walk.bvh", files / "tall.bvh", files / "out.bvh"
    assert "tall.bvh: it has one frame" in sata("retarget", rig, walk, "-o", out).stdout
    assert "give the prompt first" in sata("generate", rig, "walk", "-o", out).stderr


def test_damaged_weights_are_named(files):
    weights = shutil.copytree(WEIGHTS, files / "weights")
    (weights / "compact-decoder.safetensors").write_bytes(b"nonsense")
    result = sata(
        "retarget",
        files / "clips/walk.bvh",
        files / "tall.bvh",
        "-o",
        files / "o",
        "--weights",
        weights,
    )
    assert "compact-decoder.safetensors" in result.stderr
    assert "damaged" in result.stderr


def test_describe_prints_csv(files):
    rows = {
        row["bone"]: row
        for row in csv.DictReader(sata("describe", files / "clips/trot.bvh").stdout.splitlines())
    }
    assert (rows["paw.L"]["side"], rows["paw.L"]["chain"], rows["paw.L"]["bears_weight"]) == (
        "left",
        "arm",
        "yes",
    )
    assert rows["head"]["description"] == "The head, which looks around."


def test_a_folder_carries_on_past_a_bad_file_and_overwrites_nothing(files):
    (files / "clips" / "broken.bvh").write_text("HIERARCHY")
    (files / "clips" / "notes.txt").write_text("Not a clip")
    (files / "out").mkdir()
    (files / "out" / "trot.bvh").write_text("Mine")
    command = ["retarget", files / "clips", files / "tall.bvh", "-o", files / "out"]
    done = sata(*command)
    assert done.returncode == 1
    assert done.stderr.startswith("[1/3] Skipped broken.bvh")
    assert done.stderr.endswith("1 of 3 failed.\n")
    assert "[3/3] Wrote" in done.stdout
    assert (files / "out" / "trot.bvh").read_text() == "Mine"
    assert sorted(path.name for path in (files / "out").iterdir()) == ["trot.bvh", "walk.bvh"]
    assert "Made 2 clips" in sata(*command, "--overwrite").stdout
    assert len(bvh.read(files / "out" / "trot.bvh").values) == 65


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".blend"])
def test_other_formats_go_through_blender_and_keep_the_motion(files, suffix, monkeypatch):
    monkeypatch.setenv("BLENDER", str(find_blender()))
    source, there, back = files / "clips" / "walk.bvh", files / f"hero{suffix}", files / "back.bvh"
    assert sata("retarget", source, files / "tall.bvh", "-o", there).stderr == ""
    clip = "walk on tall" if suffix == ".blend" else "walk"
    assert sata("retarget", there, source, "-o", back, "--action", clip).stderr == ""
    theirs, ours = bvh.read(source), bvh.read(back)
    assert ours.frame_time == pytest.approx(theirs.frame_time, rel=1e-3)
    assert limb_error(theirs.clip(), ours.clip()) < 3
    assert (
        "has no action Run, but"
        in sata("retarget", there, source, "-o", back, "--action", "Run").stderr
    )
    there.write_text("Damaged")
    assert "Blender cannot read" in sata("retarget", there, source, "-o", back).stderr


def test_without_a_blender_other_formats_say_so(files, monkeypatch):
    monkeypatch.setenv("BLENDER", "no-such-blender")
    done = sata("retarget", files / "clips" / "walk.bvh", files / "tall.bvh", "-o", files / "a.fbx")
    assert "need Blender" in done.stderr
