import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from sata_blender.backend.network import Network
from sata_blender.motion import bvh
from sata_blender.motion.clip import Clip
from sata_blender.motion.procedural.skeletons import dog, human
from sata_blender.paths import WEIGHTS

from .support import limb_error, walk

SATA = [sys.executable, "-m", "sata_blender.cli"]
QUICK = ["--batch", "2", "--invented", "2", "--pose-share", "0.3"]


def sata(*arguments, command=SATA):
    return subprocess.run(
        [*command, *map(str, arguments)], capture_output=True, text=True, check=False
    )


@pytest.fixture
def files(tmp_path):
    (tmp_path / "clips").mkdir()
    for name, clip in (("walk", walk()), ("trot", walk(dog()))):
        bvh.write(tmp_path / "clips" / f"{name}.bvh", bvh.from_clip(clip))
    bvh.write(
        tmp_path / "tall.bvh", bvh.from_clip(Clip.at_rest(human(thigh=0.55, spine=2), fps=24))
    )
    return tmp_path


@pytest.fixture
def corpus(tmp_path):
    rows = ["file,clip,action,split"]
    for name, clip in (("human", walk(cycles=1)), ("dog", walk(dog(), cycles=1))):
        skeleton, frames = clip.skeleton, len(clip)
        np.savez(
            tmp_path / f"{name}.npz",
            names=skeleton.names,
            parents=skeleton.parents,
            rest=skeleton.rest,
            rot=np.tile(clip.to_local()[0] * 32767, (2, 1, 1)).astype(np.int16),
            root=np.tile(clip.positions[:, 0], (2, 1)),
            clip_start=[0, frames, 2 * frames],
            clip_name=["a", "b"],
        )
        rows += [f"{name}.npz,a,walk,train", f"{name}.npz,b,walk,valid"]
    (tmp_path / "index.csv").write_text("\n".join(rows))
    return tmp_path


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


def log_of(run):
    return [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]


def test_training_on_bvh_files_stops_in_time_resumes_and_learns(files):
    command = ["train", "--data", files / "clips", "--out", files / "run", "--steps", 24, *QUICK]
    assert "Trained 1 of 24" in sata(*command, "--minutes", 0).stdout
    assert "Trained 24 of 24" in sata(*command).stdout
    first, last = log_of(files / "run")
    assert (first["step"], last["step"]) == (1, 24)
    assert last["contact"] < first["contact"]
    assert {"velocity", "smoothness", "sliding", "penetration", "KL"} < set(last)
    assert Network(files / "run").model.decoder.blocks.temporal[0].mlp[2].weight.any()
    assert (files / "run" / "curves.png").is_file()
    assert "another model" in sata(*command, "--model", "full").stderr


def test_training_on_a_corpus_in_two_processes(corpus):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        *SATA[1:],
    ]
    result = sata(
        "train", "--data", corpus, "--out", corpus / "run", "--steps", 4, *QUICK, command=torchrun
    )
    assert result.returncode == 0, result.stderr
    (line,) = log_of(corpus / "run")
    assert line["valid creatures"] > 0


def test_eval_puts_the_network_ahead_of_the_still_baselines(corpus):
    printed = sata(
        "eval", "--data", corpus, "--splits", "valid", "--sheet", corpus / "sheet.png"
    ).stdout
    table = printed.split("## ")[1].splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table if "|" in line]
    errors = {(row[1], row[2]): float(row[rows[0].index("JP")]) for row in rows[2:]}
    for bodies in ("humans", "creatures"):
        assert errors[bodies, "raw network"] < 0.7 * errors[bodies, "mean pose"]
    assert (corpus / "sheet.png").is_file()
