"""A scene that a released version saved opens whole, and one of a later version is not misread."""

import bpy
import numpy as np
import pytest

from tests.blender.scenes import installed, played, reopen
from tests.support import RELEASED
from tools.stage import select


@pytest.fixture
def target():
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED / "scene.blend"))
    select(rig := bpy.data.objects["Target"])
    return rig


@pytest.mark.every_version
def test_settings_corrections_annotations_and_results_open_whole(target):
    settings = bpy.context.scene.sata
    (pair,) = settings.pairs
    assert (settings.source.name, settings.root_motion, settings.model) == (
        "Source",
        "HIPS",
        "COMPACT",
    )
    assert (settings.generate.prompt, settings.blend.mix, settings.use_reduction) == (
        "run",
        0.25,
        True,
    )
    assert (pair.target, pair.floor_height, pair.clips[0].is_edited) == (target, 1.5, True)
    assert (
        installed("scene.stored.bone_annotations").annotations_of(target)["head"].role.chain
        == "head"
    )
    assert [chain.name for chain in target.sata_profile.chains if chain.out] == ["left arm"]
    assert not any(chain.out for chain in pair.chains)
    before = played(target).positions
    assert bpy.ops.sata.update_result() == {"FINISHED"}
    assert np.abs(played(target).positions - before).max() < 0.01
    target.animation_data.action = None
    bpy.context.view_layer.update()
    assert target.pose.bones["shin.L"].constraints[0].influence == 1


@pytest.mark.usefixtures("target")
def test_settings_of_a_later_release_are_kept_and_not_used(tmp_path):
    bpy.context.scene.sata.version = 99
    select(reopen(tmp_path / "later.blend")["Target"])
    bpy.context.scene.sata.source = bpy.data.objects["Source"]
    with pytest.raises(RuntimeError, match="needs a later release"):
        bpy.ops.sata.retarget()
    assert bpy.context.scene.sata.version == 99
