import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from sata_blender.backend.network.graphs import Graphs, PoseTensors
from sata_blender.backend.network.inference import Network
from sata_blender.backend.network.memo import forget_all
from sata_blender.backend.network.model import OVERLAP, WINDOW, Sata
from sata_blender.backend.network.sizes import SIZES
from sata_blender.backend.training.data.dataset import prepare
from sata_blender.motion.body.poses import Poses
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat, roles
from sata_blender.motion.core.options import Options
from sata_blender.motion.procedural.skeletons import dog, human
from sata_blender.motion.retarget.pipeline import retarget
from tests.support import X, direction, limb_error, turn, walk


def walking(skeleton, cycles=1):
    return prepare(Rig.of(skeleton).read(walk(skeleton, cycles)))


def window(poses, frames=9):
    return Poses(
        poses.body, *(part[None, :frames] for part in (poses.rotations, poses.root, poses.contacts))
    )


def graphs_of(network, poses):
    bodies = [each.body for each in poses]
    return Graphs.of(bodies, torch.cat([network.lexicon.embed(body.roles) for body in bodies]))


@pytest.mark.parametrize(("name", "millions"), [("compact", 2.1), ("full", 8.4)])
def test_the_two_sizes(name, millions):
    count = sum(parameter.numel() for parameter in Sata(SIZES[name]).parameters())
    assert count / 1e6 == pytest.approx(millions, abs=0.1)


@torch.no_grad()
def test_skeletons_share_a_batch_without_touching_each_other(network):
    model, poses = Network().model.cpu(), [window(walking(human())), window(walking(dog()))]
    graphs = graphs_of(network, poses)
    latents = model.encoder(graphs, PoseTensors.of(poses))[0]
    together = model.decoder(latents, graphs).rotations
    assert latents.shape == (2, 1, 8, 128)
    assert len(together) == sum(len(each.body) for each in poses)
    alone = graphs_of(network, poses[1:])
    apart = model.decoder(model.encoder(alone, PoseTensors.of(poses[1:]))[0], alone).rotations
    assert torch.allclose(together[-len(apart) :], apart, atol=1e-3)


def test_forward_kinematics_agree_in_torch_and_numpy(network):
    poses = window(walking(dog()))
    tensors = PoseTensors.of([poses])
    ends = graphs_of(network, [poses]).ends(tensors.rotations, tensors.root)
    assert np.allclose(ends.permute(1, 2, 0, 3), poses.ends, atol=1e-5)


def test_every_role_has_an_embedding_and_sides_are_far_apart(network):
    vocabulary = roles.vocabulary()
    embeddings = network.lexicon.embed(vocabulary)
    assert len(embeddings.unique(dim=0)) == len(vocabulary)
    sided = [role for role in vocabulary if role.side == "left"]
    left, right = (
        network.lexicon.embed(each) for each in (sided, [role.mirrored() for role in sided])
    )
    assert torch.cosine_similarity(left, right).mean() < 0.95


def test_the_raw_network_keeps_the_limbs_directions(move):
    source = walk()
    assert limb_error(source, move(source, human(thigh=0.36, spine=5), raw=True)) < 8


def test_scrambled_weights_ruin_the_result(move):
    scrambled, source = Network(), walk()
    generator = torch.Generator().manual_seed(0)
    for weight in scrambled.model.parameters():
        weight.data = weight.flatten()[torch.randperm(weight.numel(), generator=generator)].view_as(
            weight
        )
    assert (
        limb_error(source, retarget(source, Rig.of(human()), scrambled, Options(raw=True)).clip)
        > 25
    )
    ruined, good = retarget(source, Rig.of(dog()), scrambled).clip, move(source, dog())
    assert np.degrees(quat.angle(quat.relative(ruined.rotations, good.rotations))).mean() > 15


def test_windows_cover_every_length_with_little_to_spare(network):
    for frames in range(1, 700):
        rows = network.windows.rows(frames)
        assert rows.unique().tolist() == list(range(frames))
        assert rows.shape[1] <= WINDOW
        assert (rows[:-1, -1] - rows[1:, 0] + 1 >= OVERLAP).all()
        assert rows.numel() < frames + (OVERLAP + 1) * len(rows)


def test_windows_leave_no_seam(move):
    source = walk(cycles=7).frames(slice(200))
    swing = direction(move(source, dog(), raw=True), "hips", "paw.L")
    # The walk repeats every 32 frames and the windows every 49, so a seam would break the repeat.
    assert np.abs(swing[48:160] - swing[16:128]).max() < 0.01


def test_swapping_two_limbs_sentences_swaps_their_motion(network):
    poses = walking(human())
    body = poses.body
    left, right = (limb for limb in body.limbs if limb.role.chain == "arm")
    swapped = replace(
        body, roles=tuple(r.mirrored() if r.chain == "arm" else r for r in body.roles)
    )
    rotations = network(poses, swapped).rotations[:, left.segments]
    to_own, to_other = (
        quat.angle(quat.relative(rotations, poses.rotations[:, arm.segments])).mean()
        for arm in (left, right)
    )
    assert to_other < 0.5 * to_own


needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
needs_mps = pytest.mark.skipif(not torch.backends.mps.is_available(), reason="it needs Apple's GPU")


@pytest.mark.parametrize(
    ("device", "half", "cm"),
    [
        ("cpu", torch.bfloat16, 0.3),
        ("cpu", torch.float16, 0.1),
        pytest.param("cuda", torch.float16, 0.1, marks=needs_cuda),
        pytest.param("mps", torch.float32, 0.1, marks=needs_mps),
    ],
)
@pytest.mark.parametrize("name", ["compact", "full"])
def test_half_precision_agrees_with_the_processors_full_one(device, half, cm, name):
    """Within `cm` on average and ten times that at most, on a body of 170."""
    poses, ends = walking(human(), cycles=1), []
    for place, precision in (("cpu", torch.float32), (device, half)):
        network = Network(name=name, device=torch.device(place))
        network.only_precision = precision
        ends.append(network(poses, Rig.of(dog()).body).ends)
    misses = 170 * np.linalg.norm(ends[0] - ends[1], axis=-1)
    print(f"{misses.mean():.2f} cm on average, {misses.max():.2f} at most")
    assert 0 < misses.mean() < cm
    assert misses.max() < 10 * cm


def test_a_long_clip_is_run_on_fewer_frames_and_keeps_a_sudden_move():
    network = Network(device=torch.device("cpu"))
    poses, body = walking(human(), cycles=22), Rig.of(dog()).body
    arm = next(limb for limb in poses.body.limbs if limb.role.chain == "arm")
    poses.rotations[301:303, arm.bones] = turn(X, -90)
    knots = network.knots(poses)
    assert len(knots) < 0.6 * len(poses.root)
    assert {300, 301, 302, 303} <= set(knots)
    whole = network.decode(network.encode(poses), body)
    misses = 170 * np.linalg.norm(network(poses, body).ends - whole.ends, axis=-1)
    assert 0 < misses.mean() < 0.7
    assert misses[296:308].max() < 3
    assert misses.max() < 5


def test_cores_that_take_their_own_windows_agree_with_one_and_stop_when_cancelled(network):
    poses, body, ends = walking(human(), cycles=9), Rig.of(dog()).body, []

    def cancel(_done):
        raise InterruptedError

    usual = torch.get_num_threads()
    try:
        for cores in (1, 2, 3):
            torch.set_num_threads(cores)
            forget_all()
            with pytest.raises(InterruptedError):
                network(poses, body, cancel)
            ends.append(network(poses, body).ends)
            assert torch.get_num_threads() == cores
    finally:
        torch.set_num_threads(usual)
    assert np.allclose(ends[1:], ends[0], atol=2e-3)


def test_batches_shrink_until_they_fit_in_the_memory(network):
    poses, body, tight = walking(human(), cycles=6), Rig.of(dog()).body, Network()
    tight.windows.tokens_at_once, room = 100_000, 1

    def run_out(_layer, inputs):
        if inputs[0].shape[1] > room:
            raise torch.OutOfMemoryError

    tight.model.encoder.embed.register_forward_pre_hook(run_out)
    assert np.allclose(tight(poses, body).ends, network(poses, body).ends, atol=2e-3)
    room = 0
    forget_all()
    with pytest.raises(torch.OutOfMemoryError):
        tight(poses, body)


def test_loading_it_leaves_no_file_behind(tmp_path):
    load = "from sata_blender.backend.network.inference import Network; Network()"
    subprocess.run([sys.executable, "-c", load], env={**os.environ, "TMPDIR": tmp_path}, check=True)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
