"""Training and evaluation, through the command line."""

import json
import shutil
import subprocess
import sys
import time
from typing import get_args

import numpy as np
import pytest
import torch

from sata_blender.backend.generation.text_to_motion import TextToMotion
from sata_blender.backend.network.inference import Network
from sata_blender.backend.network.sizes import SIZES, Part
from sata_blender.backend.network.tokens import Tokenizer, tokens_file
from sata_blender.backend.network.weights import fingerprint, save_model
from sata_blender.backend.text.embeddings import Embedder
from sata_blender.backend.training.autoencoder.widening import widen
from sata_blender.backend.training.data import dataset
from sata_blender.backend.training.data.dataset import load_subjects, prepare, read_clips
from sata_blender.backend.training.data.latents import encoded_clips
from sata_blender.backend.training.generator import captions
from sata_blender.backend.training.loop import train
from sata_blender.backend.training.settings import Settings
from sata_blender.backend.training.tokens import codebooks, inheriting
from sata_blender.errors import SataError
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core.clip import Skeleton
from sata_blender.motion.core.prompts import Prompt
from sata_blender.motion.procedural.skeletons import dog, human
from sata_blender.paths import WEIGHTS
from tests.support import SATA, SHARED, needs_shared, sata, walk

QUICK = ["--batch", "2", "--invented", "2", "--pose-share", "0.3"]


@pytest.fixture
def corpus(tmp_path):
    rows = ["file,clip,action,split,caption"]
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
        rows += [f"{name}.npz,a,walk,train,walk", f"{name}.npz,b,walk,valid,walk"]
    (tmp_path / "index.csv").write_text("\n".join(rows))
    return tmp_path


def test_the_cache_of_latents_follows_the_clips_and_not_their_folder(
    corpus, network, tmp_path_factory
):
    cache = tmp_path_factory.mktemp("run") / "latents.safetensors"
    count, stamp = len(encoded_clips(corpus, network, cache)), cache.stat().st_mtime_ns
    moved = shutil.copytree(corpus, cache.parent / "moved")
    assert len(encoded_clips(moved, network, cache)) == count
    assert cache.stat().st_mtime_ns == stamp
    (moved / "index.csv").write_text((moved / "index.csv").read_text().replace("valid", "train"))
    assert len(encoded_clips(moved, network, cache)) == 2 * count


def test_trained_weights_are_trained_further_at_a_lower_rate(corpus):
    fresh, further = (Settings(corpus, start_from=start) for start in (None, WEIGHTS))
    assert further.learning_rate(500) <= 1e-3 < fresh.learning_rate(500)


def log_of(run, stage=""):
    return [json.loads(line) for line in (run / f"{stage}log.jsonl").read_text().splitlines()]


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
    choices = "--splits", "valid", "--model", "compact", "--sheet", corpus / "sheet.png"
    printed = sata("eval", "--data", corpus, *choices).stdout
    table = printed.split("## ")[1].splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table if "|" in line]
    errors = {(row[1], row[2]): float(row[rows[0].index("JP")]) for row in rows[2:]}
    for bodies in ("humans", "creatures"):
        assert errors[bodies, "raw network"] < 0.7 * errors[bodies, "mean pose"]
        assert errors[bodies, "raw, RVQ"] < 0.7 * errors[bodies, "mean pose"]
    assert "perplexity" in printed
    assert (corpus / "sheet.png").is_file()


def test_the_network_trains_end_to_end_with_its_tokens(corpus):
    out, quick = corpus / "run", {"batch": 2, "invented": 0, "pose_share": 0.5}
    train(Settings(corpus, out, "end-to-end", steps=3, **quick))
    (line,) = log_of(out, "end-to-end-")
    assert line["commitment"] > 0
    assert "KL" not in line
    tokenizer = Tokenizer.load(out, "compact", fingerprint(Network(out, "compact").model))
    assert not torch.equal(tokenizer.to_points.weight, torch.eye(128))


def test_tokens_and_then_a_generator_train_on_a_frozen_network(corpus, monkeypatch):
    monkeypatch.setattr(codebooks, "_CLIPS", 8)
    monkeypatch.setattr(codebooks, "_PROBES", 20)
    monkeypatch.setattr(captions, "_WORDINGS_EACH", 1)
    out = corpus / "run"
    train(Settings(corpus, out, "tokens", steps=2))
    train(Settings(corpus, out, "generator", steps=16, batch=2, rate=0.03, save_every=8))
    first, last = log_of(out, "generator-")
    assert last["token 1"] < first["token 1"]
    text_to_motion = TextToMotion(out)
    assert text_to_motion.network.folder == out
    assert fingerprint(text_to_motion.network.model) == fingerprint(Network(name="compact").model)
    assert len(text_to_motion.take(Prompt("walk", 1), Rig.of(dog()), Embedder()).clip) == 31
    shutil.copy(tokens_file(WEIGHTS, "compact"), out)
    with pytest.raises(SataError, match="is for other tokens"):
        TextToMotion(out)


def test_inherited_tokens_keep_their_codes_and_so_their_generator(corpus, monkeypatch):
    """Here the further training has only reversed the latents' signs."""
    monkeypatch.setattr(codebooks, "_CLIPS", 2)
    monkeypatch.setattr(inheriting, "_SHARE", 1)
    monkeypatch.setattr(inheriting, "_WINDOWS", 60)
    out, network = corpus / "run", Network(name="compact")
    model, poses = (
        network.model.requires_grad_(False),
        prepare(Rig.of(human()).read(walk(cycles=1))),
    )
    before = TextToMotion().tokenizer.to_points(torch.from_numpy(network.encode(poses)))
    for weight in (*model.encoder.gaussian.parameters(), model.decoder.embed.weight):
        weight.neg_()
    out.mkdir()
    save_model(model, out, "compact", {})
    network.lexicon.save(out)
    train(Settings(corpus, out, "tokens", steps=1, inherit=WEIGHTS))
    shutil.copy(WEIGHTS / "compact-generator.safetensors", out)
    after = TextToMotion(out).tokenizer.to_points(torch.from_numpy(network.encode(poses)))
    assert (after - before).abs().mean() < 0.02 * before.abs().mean()


def test_a_run_that_is_killed_ends_as_one_that_was_not(corpus):
    def command(name):
        return ["train", "--data", corpus, "--out", corpus / name, "--steps", 12, "--save-every", 3]

    doomed = subprocess.Popen([*SATA, *map(str, command("killed")), *QUICK])
    # The curves are drawn last, so the log's first line is whole by then.
    while doomed.poll() is None and not (corpus / "killed" / "curves.png").exists():
        time.sleep(0.02)
    doomed.kill()
    doomed.wait()
    assert log_of(corpus / "killed")[-1]["step"] < 12
    for name in ("killed", "whole"):
        assert "Trained 12 of 12" in sata(*command(name), *QUICK).stdout
    resumed, whole = (log_of(corpus / name)[-1] for name in ("killed", "whole"))
    assert resumed["loss"] == pytest.approx(whole["loss"], rel=0.05)


def test_a_widened_model_starts_with_the_same_results():
    network, poses = Network(name="compact"), prepare(Rig.of(human()).read(walk(cycles=1)))
    before = network(poses, body := Rig.of(dog()).body).ends
    network.model = widen(network.model.cpu(), SIZES["full"]).to(network.device).eval()
    assert np.allclose(network(poses, body).ends, before, atol=2e-3)


@pytest.mark.parametrize("part", get_args(Part))
def test_an_ablation_leaves_its_part_untrained(corpus, part):
    settings = Settings(
        corpus, corpus / "run", steps=2, pose_share=0, batch=2, invented=0, without=part
    )
    train(settings)
    model = Network(corpus / "run").model
    torch.manual_seed(settings.seed)
    fresh = type(model)(model.size).state_dict()
    names = {"spatial": "spatial.0.attention", "gnn": "bones.nn", "modulation": "scale_shift"}
    names |= {"temporal": "temporal.0.attention", "text": "text.weight"}
    for other, name in names.items():
        moves = [
            (w.cpu() - fresh[k].half()).abs().max()
            for k, w in model.state_dict().items()
            if name in k
        ]
        assert (max(moves) < 2e-5) == (other == part), other


def test_a_run_can_keep_to_humans_or_to_creatures(corpus):
    for bodies, plans in (("humans", ["biped"]), ("creatures", ["quadruped"])):
        assert [each.body.plan for each in load_subjects(corpus, "train", bodies)] == plans


@needs_shared
def test_every_rig_of_the_train_split_is_accepted():
    assert sum(1 for _ in read_clips(SHARED / "corpus", "train")) > 150


def test_an_invented_body_that_is_a_single_bone_is_drawn_again(monkeypatch):
    bone = Skeleton("Bone", ("bone", "tip"), np.array([-1, 0]), np.array([[0.0, 0, 0], [0, 0, 1]]))
    bodies = iter([bone, dog()])
    monkeypatch.setattr(dataset, "creature", lambda *_, **__: next(bodies))
    (invented,) = dataset.procedural_subjects(1, seed=0)
    assert invented.body.plan == "quadruped"


def test_workers_draw_the_batches_that_the_process_itself_would(corpus):
    prints = []
    for workers in (0, 1):
        out = corpus / f"run{workers}"
        train(Settings(corpus, out, steps=3, batch=2, invented=1, workers=workers))
        prints.append(fingerprint(Network(out).model))
    assert prints[0] == prints[1]
