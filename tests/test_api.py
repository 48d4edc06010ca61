"""The Python API, and that the command offers and gives the same."""

import json
import re
import struct
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from sata_blender import api
from sata_blender.backend.files.blender import headless
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.core.options import names_for
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.skeletons import human
from sata_blender.paths import PACKAGE, WEIGHTS
from tests.actions import jump, punch
from tests.support import RELEASED, at, crossing_arms, degrees, direction, rooted, sata, walk
from tools.blenders import find_blender

WALK, TROT, TALL = "clips/walk.bvh", "clips/trot.bvh", "tall.bvh"
# For each option, a value and the flag that says the same.
EXAMPLES = {
    "raw": (True, ["--raw"]),
    "mirror": (True, ["--mirror"]),
    "root_motion": ("in-place", ["--root-motion", "in-place"]),
    "frames": ((10, 30), ["--frames", 10, 30]),
    "bones": (("upperarm.L", "head"), ["--bones", "upperarm.L", "head"]),
    "reduce_keys": (2.0, ["--reduce-keys", 2]),
    "floor": (1.5, ["--floor", 1.5]),
    "corrections": (
        (api.Correction("left arm", out=20, strength=0.5), api.Correction("right arm", "left arm")),
        ["--corrections", "left arm: out=20, strength = 0.5", "right arm: driver=left arm"],
    ),
    "contacts": ({"left leg": [(1, 30), (50, 60)]}, ["--contacts", "left leg: 1 to 30, 50 to 60"]),
    "style": (Path("style.safetensors"), ["--style", "style.safetensors"]),
    "model": ("full", ["--model", "full"]),
    "weights": (Path("weights"), ["--weights", "weights"]),
    "avoid_skin": (0.0, ["--avoid-skin", 0]),
    "native": (0.3, ["--native", 0.3]),
    "seed": (5, ["--seed", 5]),
    "strike": ("tail", ["--strike", "tail"]),
    "gait": ("hop", ["--gait", "hop"]),
    "root_translation": ("body", ["--root-translation", "body"]),
    "root_turn": ("body", ["--root-turn", "body"]),
    "root_height": ("body", ["--root-height", "body"]),
    "loop": (True, ["--loop"]),
    "mark_feet": (True, ["--mark-feet"]),
    "correction_keys": (
        (api.CorrectionKey("neck", 5), api.CorrectionKey("neck", 20, forward=30)),
        ["--correction-keys", "neck: frame=5", "neck: frame=20, forward=30"],
    ),
    "pins": (
        (api.Pin("left arm", 10, 20, 4, ((0.3, -0.6, 1.2),)),),
        ["--pins", "left arm: first=10, last=20, ease=4, place=0.3 -0.6 1.2"],
    ),
}


@pytest.fixture(autouse=True)
def _here(files, monkeypatch):
    monkeypatch.setenv("BLENDER", str(find_blender()))
    monkeypatch.chdir(files)
    yield
    headless.close()


@pytest.mark.parametrize("name", [f.name for f in fields(api.Options) if f.name != "mark_feet"])
def test_each_option_changes_the_result_and_the_command_gives_the_same(name):
    value, flag = EXAMPLES[name]
    Path("style.safetensors").write_bytes((RELEASED / "style.safetensors").read_bytes())
    Path("weights").mkdir()
    for file in (*RELEASED.glob("compact-*"), WEIGHTS / "lexicon.safetensors"):
        Path("weights", file.name).write_bytes(file.read_bytes())
    target = (
        TROT if name in ("style", "model", "weights", "native", "seed", "strike", "gait") else TALL
    )
    plain, ours, theirs = (Path(n + (".glb" if name == "reduce_keys" else ".bvh")) for n in "abc")
    source = "own.bvh" if name in ("avoid_skin", "seed", "strike") else WALK
    own = crossing_arms() if name == "avoid_skin" else punch()
    if name.startswith("root_") and name != "root_motion":
        source, target, own = "own.bvh", "rooted.bvh", jump() if name == "root_height" else walk()
        rig = replace(rig := rooted(human()), movable=np.isin(rig.names, ["root", "hips"]))
        bvh.write(Path(target), bvh.from_clip(Clip.at_rest(rig)))
    elif name == "loop":
        source, own = "own.bvh", walk(cycles=3).frames(slice(80))
    bvh.write(Path("own.bvh"), bvh.from_clip(own))
    api.retarget(source, target).save(plain)
    result = api.retarget(source, target, api.Options(**{name: value})).save(ours)
    done = sata("retarget", source, target, "-o", theirs, *flag)
    assert done.stdout.splitlines()[1:] == [f"  {line}" for line in result.report], done.stderr
    clips = (api.load_take(path).clip for path in (plain, ours, theirs))
    a, b, c = (np.dstack([clip.positions, clip.rotations]) for clip in clips)
    assert np.array_equal(b, c)
    assert not np.array_equal(a, b)


@pytest.mark.parametrize("job", ["retarget", "blend", "generate"])
def test_a_command_has_a_flag_for_each_option_that_the_api_takes(job):
    flags = set(re.findall(r"--([a-z-]+)", sata(job, "--help").stdout))
    assert {name for name in EXAMPLES if name.replace("_", "-") in flags} == {
        *names_for(job),
        "seed",
    }
    calls = {"blend": (WALK, TROT, TALL), "generate": ("walk", TALL)}
    for name in set(EXAMPLES) - set(names_for(job)):
        with pytest.raises(api.SataError, match=f"{name} does not apply to {job}"):
            getattr(api, job)(*calls[job], options=api.Options(**{name: EXAMPLES[name][0]}))


def test_a_blend_and_a_generated_take_are_what_the_command_gives():
    options, flags = api.Options(mirror=True, root_motion="in-place"), ["--root-motion", "in-place"]
    api.blend(WALK, TROT, TALL, 0.3, options).save("a.bvh")
    sata("blend", WALK, TROT, TALL, "--mix", 0.3, "--mirror", "-o", "b.bvh", *flags)
    api.generate("walk", TALL, 2, 5, options.only_for("generate")).save("c.bvh")
    sata("generate", "walk", TALL, "--seconds", 2, "--seed", 5, "-o", "d.bvh", *flags)
    a, b, c, d = (Path(f"{name}.bvh").read_bytes() for name in "abcd")
    assert (a, c) == (b, d)
    assert np.ptp(at(bvh.read(Path("a.bvh")).clip(), "hips")[:, 1]) < 0.1


def test_options_do_what_they_say():
    source, plain = api.load_take(WALK), api.retarget(WALK, TALL).clip

    def clip(name):
        return api.retarget(source, TALL, api.Options(**{name: EXAMPLES[name][0]})).clip

    assert len(clip("frames")) == 21
    assert np.allclose(clip("floor").positions, plain.positions + (0, 0, 1.5))
    assert np.ptp(at(clip("bones"), "hand.R"), axis=0).max() == 0
    assert np.ptp(at(clip("bones"), "hand.L"), axis=0).max() > 0.1
    corrected = api.retarget(
        source, TALL, api.Options(corrections=(api.Correction("left arm", out=20),))
    )
    arms = (direction(each, "upperarm.L", "forearm.L") for each in (plain, corrected.clip))
    assert np.allclose(degrees(*arms), 20, atol=1)


def test_reduced_keys_reach_a_gltf_file_and_other_formats_refuse():
    def keys(name):
        data = Path(name).read_bytes()
        content = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
        samplers = content["animations"][0]["samplers"]
        return sum(content["accessors"][each["input"]]["count"] for each in samplers)

    api.retarget(WALK, TALL).save("all.glb")
    reduced = api.retarget(WALK, "all.glb", api.Options(reduce_keys=2))
    reduced.save("few.glb")
    assert keys("few.glb") < 0.5 * keys("all.glb")
    for name in ("few.bvh", "few.fbx"):
        with pytest.raises(api.SataError, match="has a key on every frame"):
            reduced.save(name)


def test_a_file_makes_one_trip_into_blender_and_one_out(monkeypatch):
    character = api.load_character(TALL)
    api.save([api.retarget(clip, character) for clip in (WALK, TROT)], "hero.fbx")
    asked, ask = [], headless.ask
    monkeypatch.setattr(headless, "ask", lambda request: asked.append(request.kind) or ask(request))
    takes, hero = api.load("hero.fbx"), api.load_character("hero.fbx")
    api.save([api.retarget(take, hero) for take in takes], "out.fbx")
    assert asked == ["read", "rig", "write"]
    assert sorted(take.title for take in takes) == ["trot", "walk"]
    with pytest.raises(api.SataError, match=r"holds the clips .*: choose one with action\."):
        api.retarget("hero.fbx", TALL)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: api.retarget(WALK, TALL).save(WALK), "one of the inputs"),
        (lambda: api.retarget(WALK, TALL).save("out.txt"), "end its name in"),
        (
            lambda: api.retarget(WALK, TALL, api.Options(frames=(500, 600))),
            "no frames in the frame range",
        ),
        (lambda: api.retarget(WALK, TALL, api.Options(bones=("hed",))), "has no bone hed"),
        (lambda: api.Options(root_motion="feet"), "Root motion is one of"),
        (lambda: api.Options(floor=float("nan")), "The floor is"),
        (lambda: api.Correction("tail", strength=-1), "strength from 0 to 2"),
        (lambda: api.blend(WALK, TROT, TALL, float("nan")), "must be from 0 to 1"),
        (
            lambda: api.save([api.retarget(WALK, TALL), api.retarget(WALK, TROT)], "a.glb"),
            "one target",
        ),
    ],
)
def test_bad_input_gets_a_sentence(call, words):
    with pytest.raises(api.SataError, match=words):
        call()


def test_a_misspelt_chain_or_leg_is_named():
    options = api.Options(corrections=(api.Correction("left amr", out=9),), contacts={"leg": []})
    assert api.retarget(WALK, TALL, options).report[-2:] == [
        "Check the corrections: tall.bvh has no left amr",
        "Check the contacts: walk.bvh has no leg",
    ]
    assert (
        "write each like"
        in sata("retarget", WALK, TALL, "-o", "a.bvh", "--corrections", "tail").stderr
    )


def test_describing_needs_neither_torch_nor_blender(monkeypatch):
    monkeypatch.setenv("BLENDER", "no-such-blender")
    code = "import sys; from sata_blender import api; "
    code += f"print(api.describe('{TROT}')[0].label, 'torch' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True) == "spine, pelvis False\n"
    )


def test_the_manuals_examples_run():
    Path("walk.bvh").write_bytes(Path(WALK).read_bytes())
    Path("dog.bvh").write_bytes(Path(TROT).read_bytes())
    manual = (PACKAGE.parent / "docs" / "python-api.md").read_text("utf-8")
    first, second = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(first + second, {})
    assert Path("out.bvh").is_file()
    assert len(api.load("dog.glb")) == 3
