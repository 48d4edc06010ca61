"""The mesh stays on the floor and out of itself, as Blender deforms it."""

import bmesh
import bpy
import numpy as np
import pytest

from sata_blender.motion.core import quat
from sata_blender.motion.core.arrays import LEVEL, length
from tests.blender.builds import Skin, meshes_of, reshape
from tests.blender.likenesses import box, human_rows, make, mesh, warnings
from tests.blender.scenes import analysis_of, animate, frames_of, installed, played, retarget
from tests.support import SHARED, crossing_arms, direction, needs_shared, walk
from tools.stage import import_rig

BELLY = {name: (*human_rows()[name][1:], 0.32) for name in ("hips", "spine")}


def elbow_after_a_walk(rig):
    """Its least distance from the spine."""
    retarget(animate(walk(cycles=1)), rig)
    return length(direction(played(rig), "spine", "forearm.L") * LEVEL).min()


def test_hanging_arms_stay_outside_a_barrel():
    meshes_of(rig := make(human_rows(), flesh=BELLY))[0].name = "Shield Maiden"
    assert elbow_after_a_walk(rig) > 0.28
    assert not warnings()
    bpy.context.scene.sata.avoid_skin = 0
    assert elbow_after_a_walk(rig) < 0.26


@pytest.mark.parametrize(("name", "pushes"), [("Armour", True), ("Cape", False), ("Shield", False)])
def test_a_rigid_part_counts_unless_it_hangs_loose(name, pushes):
    rig, part = make(human_rows()), mesh(box(*BELLY["spine"]))
    part.name, part.parent, part.parent_type, part.parent_bone = name, rig, "BONE", "spine"
    bpy.context.view_layer.update()
    part.matrix_world.identity()
    part.matrix_world = part.matrix_world.copy()
    assert (elbow_after_a_walk(rig) > 0.28) == pushes


def test_a_belly_from_a_shape_key_and_a_mirror_modifier():
    (skin,) = meshes_of(rig := make(human_rows()))
    edited = bmesh.new()
    edited.from_mesh(skin.data)
    bmesh.ops.delete(edited, geom=[vertex for vertex in edited.verts if vertex.co.x > 0])
    edited.to_mesh(skin.data)
    skin.modifiers.new("Mirror", "MIRROR")
    skin.modifiers.move(1, 0)
    skin.shape_key_add(name="Basis")
    key = skin.shape_key_add(name="Stout")
    key.value = 1
    for point in (point for point in key.data if point.co.x > -0.04 and 0.94 < point.co.z < 1.26):
        point.co.xy *= 9
    assert elbow_after_a_walk(rig) > 0.28


def test_a_dense_mesh_gives_a_small_sample_and_the_same_result():
    coarse, dense = (make(human_rows(), flesh=BELLY) for _ in range(2))
    edited, data = bmesh.new(), meshes_of(dense)[0].data
    edited.from_mesh(data)
    bmesh.ops.subdivide_edges(edited, edges=edited.edges[:], cuts=40, use_grid_fill=True)
    edited.to_mesh(data)
    assert len(data.vertices) > 200_000
    assert len(analysis_of(dense).sample.skeleton.skin.joints) < 8_000
    assert elbow_after_a_walk(dense) == pytest.approx(elbow_after_a_walk(coarse), abs=0.015)


def click(source, targets):
    """Some of the frames, and last the last."""
    retarget(source, *targets)
    assert not [
        each.failures for each in installed("operators.base").status.results if each.failures
    ]
    frames = frames_of(source)
    return np.linspace(frames[0], frames[-1], 7).astype(int)


def load(word, action=""):
    return import_rig(next((SHARED / "rigs").glob(f"*{word}*")), action)


def play(armature, action):
    armature.animation_data.action = min(
        (each for each in bpy.data.actions if each.name.startswith(action)),
        key=lambda a: len(a.name),
    )


@needs_shared
def test_stout_chibi_and_thin_characters():
    skins = [Skin(reshape(load("character"), build)) for build in ("stout", "chibi", "thin")]
    human, knight = load("human"), load("knight")
    for source, action, lies in (
        (human, "Sleeping", True),
        (human, "Pushup", False),
        (human, "Crawl", True),
        (knight, "Death_B", True),
        (knight, "Sit_Floor_Down", True),
        (animate(walk(cycles=1), "Walk"), "", False),
        (animate(crossing_arms(), "Crossed arms"), "", False),
    ):
        if action:
            play(source, action)
        frames = click(source, [skin.armature for skin in skins])
        lowest = np.array([skin.lowest(frames) for skin in skins])
        off, trunk = np.abs(lowest[..., 0]).max(), lowest[:, -1, 1].max() * lies
        depth = max(skin.forearm_depth(frame) for skin in skins for frame in frames[::2])
        print(f"{action or source.name}: floor {off:.1%}, trunk {trunk:.1%}, arms {depth:.1%}")
        assert max(off, trunk, depth) < 0.02, action


@needs_shared
@pytest.mark.parametrize(
    ("source", "action", "target"), [("fox", "Death", "wolf"), ("knight", "Jump_Full_Long", "trex")]
)
def test_creatures_land_on_their_skin(source, action, target):
    skin = Skin(load(target))
    lowest = skin.lowest(click(load(source, action), [skin.armature]))
    print(f"{action}: lowest {lowest[:, 0].min():.1%}, trunk at the end {lowest[-1, 1]:.1%}")
    assert lowest[:, 0].min() > -0.02
    assert lowest[[0, -1], 0].max() < 0.02
    assert action != "Death" or lowest[-1, 1] < 0.02


@needs_shared
@pytest.mark.parametrize(
    ("action", "target", "most"),
    [("Backflip", "fox", 1), ("Backflip", "wolf", 1), ("Victory", "knight", 1.1)],
)
def test_no_joint_turns_faster_than_the_sources_fastest(action, target, most):
    retarget(human := load("human", action), rig := load(target))
    fastest = quat.speed(played(human).rotations).max()
    assert quat.speed(played(rig).rotations).max() < most * fastest
