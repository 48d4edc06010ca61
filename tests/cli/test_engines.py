"""From clips to a game engine. Readers other than Blender's judge the files."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sata_blender import api
from sata_blender.backend.files.blender import headless
from sata_blender.motion.core.clip import Clip
from sata_blender.motion.core.clip_titles import clean_title
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.skeletons import human
from tests import readers
from tests.formats import write_vrm, write_vrma
from tests.support import (
    SHARED,
    Z,
    at,
    degrees,
    direction,
    limb_error,
    needs_shared,
    posed,
    rooted,
    sata,
    turn,
    walk,
)
from tools.blenders import find_blender

pytestmark = readers.needs_node


@pytest.fixture(autouse=True)
def _here(files, monkeypatch):
    monkeypatch.setenv("BLENDER", str(find_blender()))
    monkeypatch.chdir(files)
    yield
    headless.close()


@pytest.fixture(scope="module")
def hero(tmp_path_factory):
    path, script = tmp_path_factory.mktemp("hero") / "hero.blend", readers.HERE / "hero.py"
    subprocess.run(
        [find_blender(), "-b", "--factory-startup", "-P", script, "--", path], check=True
    )
    return path


def listed(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def quarters(curve):
    return curve[:: (len(curve) - 1) // 4]


def test_a_control_rig_goes_out_as_its_deforming_bones_under_one_root_at_unit_scale(hero):
    character = api.load_character(hero)
    result = api.retarget("clips/walk.bvh", character)
    for engine in ("godot", "unity", "unreal"):
        api.export([result], engine, api.Export(engine))
    assert listed("unity") + listed("unreal") == [
        "hero.fbx",
        "hero@walk.fbx",
        "hero.fbx",
        "hero_walk.fbx",
    ]
    files = readers.read(
        "godot/hero.glb", "unity/hero@walk.fbx", "unreal/hero_walk.fbx", "unreal/hero.fbx"
    )
    gltf, model = files[0], files[-1]
    assert [(f.meshes, list(f.clips), round(f.unit, 2)) for f in files] == [
        (2, ["walk"], 1), (0, ["walk"], 1), (0, ["walk"], 0.01), (2, [], 0.01),
    ]  # fmt: skip
    parents = dict(zip(gltf.names, gltf.parents, strict=True))
    assert {n for n in parents if not n.startswith("DEF-")} == {"Armature", "root", "Hat socket"}
    assert [name for name, parent in parents.items() if parent == "root"] == ["DEF-spine"]
    assert (parents["DEF-thigh.L"], parents["DEF-upper_arm.R"]) == ("DEF-spine", "DEF-shoulder.R")
    assert not gltf.errors
    assert np.allclose(np.multiply(model.rest["bounds"], 0.01), gltf.rest["bounds"], atol=1e-4)
    for file in files[:3]:
        assert np.allclose(file.scales("walk"), 1, atol=1e-4)
        for name in ("hand.L", "foot.R", "shin.L"):
            meant = quarters(at(result.clip, f"ORG-{name}")) - (3, 2, 0)
            assert np.abs(file.at("walk", f"DEF-{name}") - meant).max() < 0.005
        assert np.allclose(file.at(None, "DEF-hand.L"), gltf.at(None, "DEF-hand.L"), atol=1e-4)
    middles = gltf.bounds("walk").mean(axis=1) - gltf.at("walk", "root")
    assert np.abs(middles[:, :2]).max() < 0.3
    assert np.ptp(gltf.at("walk", "root")[:, 1]) > 2
    markers = gltf.clips["walk"]["extras"]["markers"]
    assert [(m["name"], round(30 * m["time"]) + 1) for m in markers] == result.plants() != []
    assert b"left leg plant" in Path("unity/hero@walk.fbx").read_bytes()


def test_one_command_takes_a_folder_onto_several_characters_and_adds_their_roots():
    share = np.linspace(0, 1, 41)
    spin = posed(rooted(human()), {"root": turn(Z, 90 * share)}, 41, np.outer(share, (0, -1, 0)))
    bvh.write(Path("clips/spin.bvh"), bvh.from_clip(spin))
    Path("clips/trot.bvh").rename("dog.bvh")
    command = "retarget", "clips", "tall.bvh", "dog.bvh", "-o", "game", "--engine", "gltf"
    done = sata(*command, "--prefix", "A_", "--suffix", "_v1")
    assert (done.stderr, listed("game")) == ("", ["dog.glb", "tall.glb"])
    assert "Made 4 clips. Look at these first:" in done.stdout
    assert done.stdout.splitlines()[-1].count(" at frame ") == 1
    for file in readers.read("game/dog.glb", "game/tall.glb"):
        assert (file.errors, list(file.clips)) == ([], ["A_spin_v1", "A_walk_v1"])
        assert np.allclose(file.turn("A_spin_v1", "root"), 90 * share[::10], atol=0.5)
        assert np.allclose(file.matrices()[0, file.names.index("root")], np.eye(4), atol=1e-5)
        assert file.at("A_spin_v1", "root")[-1, 1] < -0.3
    before = Path("game/dog.glb").read_bytes()
    assert "Kept game" in sata(*command).stdout
    assert Path("game/dog.glb").read_bytes() == before


def test_a_presets_corrections_and_export_settings_reach_the_command():
    preset = {"format": "sata-annotations", "version": 2}
    preset["corrections"] = [{"chain": "left arm", "out": 20}]
    preset["export"] = {"engine": "godot", "name": "Tom"}
    Path("tom.json").write_text(json.dumps(preset))
    bvh.write(Path("long.bvh"), bvh.from_clip(walk(cycles=3).frames(slice(80))))
    command = "retarget", "--target-annotations", "tom.json", "long.bvh", "tall.bvh", "-o"
    assert sata(*command, "out.bvh").stderr + sata(*command, "game/", "--loop").stderr == ""
    clips = api.retarget("long.bvh", "tall.bvh").clip, bvh.read(Path("out.bvh")).clip()
    assert np.allclose(
        degrees(*(direction(c, "upperarm.L", "forearm.L") for c in clips)), 20, atol=1
    )
    (file,) = readers.read("game/Tom.glb")
    shapes = file.at("long-loop", "hand.L") - file.at("long-loop", "root")
    assert np.abs(shapes[-1] - shapes[0]).max() < 1e-4 < np.abs(shapes[2] - shapes[0]).max()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-o out.glb --engine unreal", "preset writes .fbx"),
        ("-o out.glb --engine godot --files each", "needs a folder"),
        ("clips/trot.bvh -o out.glb", "Several targets need a folder"),
        ("tall.bvh -o out/", "Two targets have one name"),
        ("clips/trot.bvh -o out/ --target-armature Rig", "once for each target"),
    ],
)
def test_a_refusal_names_its_cause(flags, words):
    assert words in sata("retarget", "clips/walk.bvh", "tall.bvh", *flags.split()).stderr
    assert listed(".") == ["clips", "tall.bvh"]


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrm_animation_plays_on_a_vrm_avatar_at_its_own_rate(version):
    clip = replace(walk(cycles=1), fps=24.0)
    source = write_vrma(Path("stroll.vrma"), clip)
    avatar = api.load_character(write_vrm(Path("avatar.vrm"), Clip.at_rest(human()), version))
    result = api.retarget(source, avatar)
    numbered = replace(clip.skeleton, names=tuple(f"J{j}" for j in range(len(clip.skeleton))))
    order = [
        result.clip.skeleton.names.index(n) if n in result.clip.skeleton.names else 0
        for n in numbered.names
    ]
    named = replace(result.clip, skeleton=clip.skeleton, positions=result.clip.positions[:, order])
    assert (result.title, len(named), named.fps, result.failures) == ("stroll", 33, 24, [])
    assert limb_error(clip, named) < 2
    roles = {row.bone: row for row in api.describe(avatar)}
    assert roles[f"J{clip.skeleton.names.index('forearm.L')}"].role[:3] == ("arm", "lower", "left")
    result.save("out.bvh")
    assert bvh.read(Path("out.bvh")).frame_time == pytest.approx(1 / 24)


def test_a_rate_that_was_rounded_or_lost_comes_out_whole():
    file = bvh.from_clip(walk(cycles=1))
    bvh.write(Path("fast.bvh"), replace(file, frame_time=0.0083))
    api.retarget("fast.bvh", "tall.bvh").save("out.fbx")
    assert api.load_take("out.fbx").clip.fps == 120
    (played,) = readers.read("out.fbx")
    assert list(played.clips) == ["fast"]
    assert np.allclose(played.scales("fast"), 1, atol=1e-4)
    assert np.allclose(played.at("fast", "hips")[:, 2], 1.05, atol=0.05)
    write_vrma(Path("odd.vrma"), replace(walk(cycles=1), fps=31.7))
    api.retarget("odd.vrma", "tall.bvh").save("odd.bvh")
    assert bvh.read(Path("odd.bvh")).frame_time == pytest.approx(1 / 30)


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("root|walk:BaseAnimation", "walk"),
        ("root|root|walk|root|walk", "walk"),
        ("walk_root", "walk"),
        ("root|mixamo.com|Layer0", "File"),
        ("root.001|Unreal Take|Base Layer", "File"),
        ("root|Take 001|BaseLayer", "File"),
        ("Animation_root", "File"),
        ("Take Cover", "Take Cover"),
        ("Action Roll.001", "Action Roll.001"),
    ],
)
def test_a_clip_has_its_own_name(name, title):
    assert clean_title(name, "root", "File") == title


@needs_shared
def test_real_characters_keep_their_skin_and_their_sockets():
    rigs = [
        SHARED / "rigs" / name
        for name in ("quaternius_wolf.glb", "kaykit_knight.glb", "quaternius_trex.fbx")
    ]
    for path in rigs:
        result = api.retarget("clips/walk.bvh", path)
        result.save("plain.fbx")
        api.save([result], "game.glb", api.Export("gltf"))
        plain, game = readers.read("plain.fbx", "game.glb")
        size, bone = (
            np.ptp(game.bounds("walk")[0], axis=0).max(),
            next(n for n in game.names if n.lower() == "head"),
        )
        assert (game.errors, round(plain.unit, 3)) == ([], 1)
        assert np.abs(plain.bounds("walk") - game.bounds("walk")).max() < 0.02 * size
        assert np.abs(game.at("walk", bone) - quarters(at(result.clip, bone))).max() < 1e-3 * size
        assert np.abs(game.at(None, "root")).max() < 0.05 * size
        assert np.allclose(plain.scales("walk")[:, 0], 1, atol=1e-3)
        assert not [name for name in game.names if "Pole" in name or "control" in name]
        assert ("handslot.r" in game.names) == ("knight" in path.name)
