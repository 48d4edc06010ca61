"""A command loses no file, and leaves nothing running."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from sata_blender.motion.core.clip import Clip
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.skeletons import human
from sata_blender.paths import WEIGHTS
from tests.support import SATA, sata, walk
from tools.blenders import find_blender

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's limits and /proc")


@pytest.fixture(autouse=True)
def _here(files, monkeypatch):
    monkeypatch.setenv("BLENDER", str(find_blender()))
    monkeypatch.chdir(files)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def write_preset(name, *bones):
    preset = {"format": "sata-annotations", "version": 1}
    Path(name).write_text(json.dumps(preset | {"bones": {b: {"limit": 90} for b in bones}}))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("finetune -o clips/trot.bvh clips/walk.bvh", "end its name in .safetensors"),
        ("finetune clips/walk.bvh -o weights.safetensors", "is no style"),
        ("finetune clips/walk.bvh -o preset --annotations preset", "one of the inputs"),
        ("finetune clips/walk.bvh -o styles/", "styles/ is a folder"),
        ("finetune clips/walk.bvh -o s.safetensors --minutes 1e308", "at most 10080"),
        ("finetune clips/walk.bvh -o s.safetensors --minutes nan", "must be above 0"),
        (
            "retarget clips/walk.bvh tall.bvh -o preset --target-annotations preset",
            "one of the inputs",
        ),
        ("retarget clips/walk.bvh tall.bvh -o weights.safetensors", "end its name in .bvh"),
        (
            "retarget clips tall.bvh -o out --style gone.safetensors",
            "style gone.safetensors is missing",
        ),
        ("retarget clips/walk.bvh tall.bvh -o locked.bvh", "locked.bvh: It is read-only"),
        ("blend clips/walk.bvh clips/trot.bvh tall.bvh -o results/", "results/ is a folder"),
        ("generate walk tall.bvh -o results/", "results/ is a folder"),
        ("eval --data clips --sheet tall.bvh", "end its name in .png"),
    ],
)
def test_a_refusal_is_one_sentence_and_changes_no_file(command, words):
    shutil.copy(WEIGHTS / "lexicon.safetensors", "weights.safetensors")
    shutil.copy("tall.bvh", "locked.bvh")
    Path("locked.bvh").chmod(0o444)
    write_preset("preset", "head")
    before, done = contents(), sata(*command.split())
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert words in done.stderr
    assert contents() == before


def test_training_does_not_write_over_the_weights_that_it_starts_from():
    shutil.copytree(WEIGHTS, "mine", ignore=shutil.ignore_patterns("full*"))
    before = contents()
    done = sata("train", "--data", "clips", "--start-from", "mine", "--out", "mine", "--steps", 1)
    assert "one of the inputs" in done.stderr
    assert contents() == before


def test_a_folder_run_inside_its_own_output_spares_its_sources():
    Path("clips/clips").mkdir()
    shutil.copy("clips/trot.bvh", "clips/clips/walk.bvh")
    before = contents()
    done = sata("retarget", "clips", "tall.bvh", "-o", ".", "--overwrite")
    assert "Skipped walk.bvh: walk.bvh is one of the inputs" in done.stderr
    assert done.returncode == 1
    assert before.items() <= contents().items()
    assert Path("walk.bvh").is_file()


def test_a_closing_slash_names_a_folder():
    assert sata("retarget", "clips/walk.bvh", "tall.bvh", "-o", "results/").returncode == 0
    assert len(bvh.read(Path("results/walk.bvh")).values) == 65
    assert "Kept" in sata("retarget", "clips/walk.bvh", "tall.bvh", "-o", "results").stdout


@on_linux
@pytest.mark.parametrize("suffix", [".bvh", ".fbx", ".glb", ".gltf", ".blend"])
def test_a_full_disk_costs_no_earlier_result(suffix):
    """The results' folder is a small disk of its own, which a namespace lets the test mount."""
    Path("disk").mkdir()
    script = (
        'mount -t tmpfs -o size=16k none disk && echo earlier > "$0" && "$@" -o "$0"; '
        'ls -A disk; cat "$0"'
    )
    inside = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*inside, "true"], check=False).returncode:
        pytest.skip("namespaces are out of reach")
    command = [*inside, script, f"disk/out{suffix}", *SATA]
    done = sata("retarget", "clips/walk.bvh", "tall.bvh", command=command)
    assert done.stdout.split() == [f"out{suffix}", "earlier"]
    assert ("no room" if suffix == ".blend" else "No space left") in done.stderr
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("suffix", [".gltf", ".blend", ".fbx"])
def test_a_result_is_one_file_and_touches_no_other(suffix):
    for name in (f"out{suffix}", "out.bin", "out.blend1"):
        Path(name).write_text("Mine")
    before = contents()
    assert sata("retarget", "clips/walk.bvh", "tall.bvh", "-o", f"out{suffix}").stderr == ""
    after = contents()
    assert {path for path in after if after[path] != before.get(path)} == {Path(f"out{suffix}")}
    assert "thigh.L,left,leg" in sata("describe", f"out{suffix}").stdout


def test_a_misspelt_bone_in_a_preset_is_named():
    write_preset("preset.json", "head", "forarm.L")
    words = "has no bone forarm.L (is it forearm.L?)"
    command = ["retarget", "clips/walk.bvh", "tall.bvh", "-o", "hero.glb"]
    assert words in sata(*command, "--source-annotations", "preset.json").stdout
    command = ["retarget", "clips/walk.bvh", "hero.glb", "-o", "out.glb"]
    assert words in sata(*command, "--target-annotations", "preset.json").stdout
    assert words in sata("describe", "tall.bvh", "--annotations", "preset.json").stderr


def test_describe_writes_no_formula():
    renamed = {"head": "=1+1", "neck": "@SUM(A1)", "hand.L": "-x"}
    skeleton = replace(human(), names=tuple(renamed.get(name, name) for name in human().names))
    bvh.write(Path("odd.bvh"), bvh.from_clip(Clip.at_rest(skeleton)))
    bones = {row["bone"] for row in csv.DictReader(sata("describe", "odd.bvh").stdout.splitlines())}
    assert {"'=1+1", "'@SUM(A1)", "'-x", "hips"} <= bones


def running_with(mark):
    """The processes that have inherited an environment variable."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            found += [(folder / "cmdline").read_bytes()] * (
                mark in (folder / "environ").read_bytes()
            )
        except OSError:
            continue
    return found


@on_linux
def test_sigterm_leaves_nothing_running_and_no_file(files):
    bvh.write(Path("long.bvh"), bvh.from_clip(walk(cycles=30)))
    before, mark = contents(), f"SATA_TEST={files}".encode()
    command = [*SATA, "retarget", "long.bvh", "tall.bvh", "-o", "out.fbx"]
    process = subprocess.Popen(command, env=os.environ | {"SATA_TEST": str(files)})
    while not any(line.split(b"\0")[0].endswith(b"blender") for line in running_with(mark)):
        assert process.poll() is None
        time.sleep(0.02)
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM
    assert running_with(mark) == []
    assert contents() == before
