import bpy
import numpy as np
import pytest

from sata_blender.motion.procedural.skeletons import dog
from tests.blender.scenes import build, frames_of, installed, played, report
from tests.support import at
from tools.stage import select


@pytest.fixture
def pet():
    select(armature := build(dog()))
    return armature


@pytest.mark.every_version
def test_takes_are_actions_on_the_scenes_frames_that_survive_saving(pet):
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, settings = 24, 10, scene.sata.generate
    bpy.ops.sata.generate_example(example="walk")
    settings.seconds, settings.seed, settings.takes = 2, 7, 2
    assert bpy.ops.sata.generate() == {"FINISHED"}
    assert bpy.data.actions.keys() == ["Walk #7 on Dog", "Walk #8 on Dog"]
    assert all(action.use_fake_user for action in bpy.data.actions)
    assert (pet.animation_data.action.name, frames_of(pet)) == ("Walk #7 on Dog", range(10, 59))
    assert report()[0] == 'Took "walk" for walk'
    bpy.ops.sata.show_result(target="Dog", action="Walk #8 on Dog")
    second = played(pet)
    assert at(second, "hips")[-1, 1] < -0.3
    settings.seed, settings.takes = 8, 1
    bpy.ops.sata.generate()
    assert np.allclose(played(pet).positions, second.positions, atol=1e-5)
    assert not bpy.ops.sata.update_result.poll()


@pytest.mark.usefixtures("pet")
def test_without_a_prompt_or_t5_it_says_why_and_makes_nothing(monkeypatch, tmp_path):
    with pytest.raises(RuntimeError, match="Say what the rig should do"):
        bpy.ops.sata.generate()
    monkeypatch.setenv("SATA_T5", str(tmp_path))
    bpy.context.scene.sata.generate.prompt = "gallop like the wind"
    with pytest.raises(RuntimeError, match="is no copy of google-t5/t5-base"):
        bpy.ops.sata.generate()
    assert not bpy.data.actions
    assert installed("operators.base").status.progress is None
