"""Motion tokens, and text to motion."""

import numpy as np
import pytest
import torch

from sata_blender import api
from sata_blender.backend.evaluation.creature_measures import ends_lying
from sata_blender.backend.evaluation.generation import (
    PROMPTS,
    GenerationPipeline,
    clearance,
    travel,
    turned,
)
from sata_blender.backend.generation.text_to_motion import TextToMotion
from sata_blender.backend.network.tokens import CODES, LEAD_IN, LEVELS, WIDTH, nearest
from sata_blender.backend.text.embeddings import Embedder
from sata_blender.backend.training.data.dataset import prepare
from sata_blender.backend.training.generator.captions import KINDS, WAYS, Label, wordings
from sata_blender.errors import SataError
from sata_blender.motion.body.poses import Poses
from sata_blender.motion.body.rig import Rig
from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import length
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.core.prompts import EXAMPLES, Prompt
from sata_blender.motion.files import bvh
from sata_blender.motion.gait.root_from_feet import root_from_feet
from sata_blender.motion.procedural.skeletons import creature, dog, human
from tests.support import at, sata, walk


@pytest.fixture(scope="module")
def text_to_motion():
    return TextToMotion()


@pytest.fixture(scope="module")
def pipeline(text_to_motion, network, tmp_path_factory):
    """With a T5 folder that is empty, since the examples must need none."""
    return GenerationPipeline(text_to_motion, network, Embedder(tmp_path_factory.mktemp("no-t5")))


@pytest.fixture(scope="module")
def make(pipeline):
    return lambda text, skeleton=None, seconds=0, seed=0: pipeline(
        Prompt(text, seconds, seed), Rig.of(skeleton or human())
    )


def test_tokens_bring_a_walk_back(text_to_motion):
    network, tokenizer = text_to_motion.network, text_to_motion.tokenizer
    poses = prepare(Rig.of(human()).read(walk()))
    latents = torch.from_numpy(network.encode(poses))[None]
    tokens = tokenizer.encode(latents)
    assert tokens.shape == (1, LEAD_IN + len(poses.root), LEVELS)
    assert tokenizer.quantizer.codebooks.shape == (LEVELS, CODES, WIDTH)
    rebuilt = network.decode(tokenizer.decode(tokens)[0].numpy(), poses.body)
    assert 170 * length(rebuilt.ends - poses.ends).mean() < 1.5


def test_the_search_finds_the_librarys_tokens(text_to_motion):
    tokenizer, news = (
        text_to_motion.tokenizer,
        torch.randn(50, 128, generator=torch.manual_seed(0)) / 10,
    )
    theirs = tokenizer.quantizer((news @ tokenizer.projection)[None])[1][0]
    assert (nearest(tokenizer.codebooks(), news) == theirs).float().mean() > 0.97


@pytest.mark.parametrize("skeleton", [human(thigh=0.38), dog()], ids=["human", "dog"])
def test_first_draws_pass_plain_physical_checks(pipeline, skeleton):
    """The product draws again until these hold, so only raw takes can fail them."""

    def usual(measure, text, seconds=0):
        prompts = Prompt(text, seconds).takes(5)
        return np.median([measure(pipeline(each, Rig.of(skeleton), raw=True)) for each in prompts])

    still, walking, running = (usual(travel, text, 3) for text in ("stand still", "walk", "run"))
    assert still < 0.3
    assert 1 < walking < running / 1.3
    assert usual(clearance, "jump") > 0.08
    assert usual(turned, "turn left") > 40
    assert usual(turned, "turn right") < -40


@pytest.mark.parametrize("seconds", [0, 3])
def test_a_quadruped_leaves_the_floor_and_jumps_no_higher_than_it_could(make, seconds):
    for seed in range(4):
        assert 0.1 < clearance(make("jump", dog(), seconds, seed)) < 1.6


@pytest.mark.parametrize("wings", [False, True], ids=["dog", "dragon"])
def test_a_creature_bites_dies_and_takes_off_in_its_own_way(make, wings):
    skeleton = creature(np.random.default_rng(13), 2, wings=True) if wings else dog()
    bite, death, flight = (make(text, skeleton) for text in ("bite", "die", "take off and fly"))
    body = bite.body
    ahead = (bite.ends - bite.root_position[:1])[:, body.chain("head")[0], 1]
    assert ahead[0] - ahead.min() > 0.15 * body.leg_length
    assert not ends_lying(bite)
    assert ends_lying(death)
    heights = flight.ends[..., 2].min(axis=1) / body.leg_length
    assert heights[0] < 0.1 < 0.5 < np.median(heights[-30:])
    for wing in (limb for limb in body.limbs if limb.role.chain == "wing"):
        assert np.ptp(flight.ends[-30:, wing.bones[-1], 2]) > 0.5 * body.lengths[wing.bones].sum()


def test_a_take_that_misses_its_action_says_so(text_to_motion, pipeline):
    """Half a second is too short to sit down in."""
    take = text_to_motion.take(Prompt("sit down", 0.5), Rig.of(human()), pipeline.embed)
    assert at(take.clip, "hips")[:, 2].min() > 0.5
    assert take.notes == ['Check "sit down": this take hardly shows it. Try another seed']


def test_steps_follow_one_another_without_a_jump(make):
    motion = make("walk, and THEN stand still.", seconds=6)
    assert len(motion) == 181
    assert travel(motion.frames(slice(80))) > 5 * travel(motion.frames(slice(110, None)))
    assert length(np.diff(motion.ends, axis=0)).max() < 0.12


def test_a_seed_gives_one_motion_and_another_seed_another(make):
    first, again, other = (make("dance", seconds=2, seed=seed).ends for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert length(first - other).mean() > 0.03


def test_it_sets_out_the_way_that_the_target_faces(make):
    for skeleton in (human(), dog()):
        root_position = make(
            "walk", Clip.at_rest(skeleton).turned(quat.yaw(np.pi / 2)).skeleton, 2
        ).root_position
        assert (root_position[-1] - root_position[0])[0] > 2 * abs(
            (root_position[-1] - root_position[0])[1]
        )


def test_every_example_is_understood_without_t5(text_to_motion, tmp_path):
    for text in EXAMPLES:
        assert not any(
            step.is_far for step in text_to_motion.understand(Prompt(text), Embedder(tmp_path))
        )


@pytest.mark.parametrize("text", ["walk while waving", "waving while walking"])
def test_while_lays_a_gesture_over_a_gait(text):
    result = api.generate(text, Rig.of(human()), 3)
    clip = result.clip
    hands = [at(clip, f"hand.{side}")[:, 2] - at(clip, f"upperarm.{side}")[:, 2] for side in "LR"]
    assert np.max(hands) > 0
    assert length(np.ptp(at(clip, "hips"), axis=0)) > 1.5
    assert len(result.plants()) > 2
    assert not [line for line in result.report if line.startswith("Check")]


def test_while_holds_for_its_own_step_and_a_dog_waves_its_head():
    walked = api.generate("walk, then walk while waving", Rig.of(human()), 6).clip
    heights = np.maximum(*(at(walked, f"hand.{side}")[:, 2] for side in "LR"))
    assert heights[:80].max() < 1.25 < heights[100:].max()
    report = api.generate("walk while waving", Rig.of(dog()), 2).report
    assert any(line.startswith("Gave the second action to: neck, head") for line in report)


def test_new_words_are_understood_and_strange_ones_are_called_far(text_to_motion):
    def step(text):
        return text_to_motion.understand(Prompt(text), Embedder())[0]

    right = [step(text).kind == kind for kind, texts in PROMPTS["valid"].items() for text in texts]
    assert np.mean(right) > 0.8
    strange = ["bake a cake", "the capital of France", "tune a guitar", "qzx vbn", "皿を洗う"]
    assert sum(step(text).is_far for text in strange) >= 4


def test_the_prompts_of_the_evaluation_are_not_trained_on():
    taught = {text for k in KINDS for way in ("", *WAYS) for text in wordings(Label(k, way))}
    asked = {text for kinds in PROMPTS.values() for texts in kinds.values() for text in texts}
    assert not taught & asked


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ([" then , "], "Say what the rig should do"),
        (["walk", float("nan")], "The length"),
        (["walk then run", 0.6], "must be from 1 to 60"),
        (["walk", 0, -1], "The seed"),
        (["walk then " * 20], "may have 12 steps"),
    ],
)
def test_a_bad_prompt_is_refused(fields, words):
    with pytest.raises(SataError, match=words):
        Prompt(*fields)


@pytest.mark.parametrize("skeleton", [human(), dog()], ids=["human", "dog"])
def test_planted_feet_set_the_pace(skeleton):
    poses = prepare(Rig.of(skeleton).read(walk(skeleton)))
    wrong = Poses(poses.body, poses.rotations, poses.root + [0, 0.4, 0.6, 0], poses.contacts)
    assert np.abs((root_from_feet(wrong, 30).root - poses.root).mean(axis=0)).max() < 0.12


def test_the_command_line(files):
    command = ["generate", "run", files / "clips" / "trot.bvh", "--seconds", 2, "-o"]
    done = sata(*command, files / "out.bvh", "--takes", 2, "--seed", 5)
    assert 'Took "run" for run' in done.stdout, done.stderr
    sata(*command, files / "alone.bvh", "--seed", 6)
    assert (files / "alone.bvh").read_bytes() == (files / "out-6.bvh").read_bytes()
    clip = bvh.read(files / "out-5.bvh").clip()
    assert (len(clip), round(clip.fps)) == (61, 30)
    assert at(clip, "hips")[-1, 1] < -0.5
