"""Every option of the API and the command is a setting of the panel, and the other way round."""

import math
import shutil
from dataclasses import fields, replace
from pathlib import Path

import bpy
import numpy as np
import pytest

from sata_blender.motion.procedural.skeletons import human
from sata_blender.paths import PACKAGE
from tests.blender.scenes import ADDON, animate, build, installed, retarget
from tests.support import RELEASED, walk


def settings():
    return bpy.context.scene.sata


def preferences():
    return bpy.context.preferences.addons[ADDON].preferences


def put(owner, **values):
    for name, value in values.items():
        setattr(owner, name, value)


def select_head(target):
    installed("scene.compat").select_bones(target, ["head"])
    settings().selected_only = True


# A copy, since a style that is fitted to other weights is saved again.
STYLE = Path(shutil.copy(RELEASED / "style.safetensors", bpy.app.tempdir))
WEIGHTS = PACKAGE / "backend" / ".." / "weights"
# For each option: what to do in the panel, and the value that this means.
CONTROLS = {
    "raw": (lambda _: put(settings(), raw=True), True),
    "mirror": (lambda _: put(settings(), mirror=True), True),
    "root_motion": (lambda _: put(settings(), root_motion="IN_PLACE"), "in-place"),
    "frames": (lambda _: put(settings(), use_range=True, frame_start=3, frame_end=9), (3, 9)),
    "bones": (select_head, ("head",)),
    "reduce_keys": (
        lambda _: put(settings(), use_reduction=True, tolerance=0.125),
        math.degrees(0.125),
    ),
    "floor": (lambda _: put(settings().pairs[0], floor="NONE"), "none"),
    "corrections": (lambda target: put(target.sata_profile.chains["neck"], strength=0.5), None),
    "contacts": (lambda _: put(settings().pairs[0].clips[0].contacts[0], end=5), None),
    "style": (lambda target: put(target, sata_style=str(STYLE)), STYLE),
    "model": (lambda _: put(settings(), model="FULL"), "full"),
    "weights": (lambda _: put(preferences(), weights=str(WEIGHTS)), WEIGHTS),
    "avoid_skin": (lambda _: put(settings(), avoid_skin=0.5), 0.5),
    "native": (lambda _: put(settings(), native=0.5), 0.5),
    "seed": (lambda _: put(settings(), seed=7), 7),
    "strike": (lambda _: put(settings(), strike="TAIL"), "tail"),
    "gait": (lambda _: put(settings(), gait="HOP"), "hop"),
    "root_translation": (lambda _: put(settings(), root_translation="BODY"), "body"),
    "root_turn": (lambda _: put(settings(), root_turn="NONE"), "none"),
    "root_height": (lambda _: put(settings(), root_height="BODY"), "body"),
    "loop": (lambda _: put(settings(), loop=True), True),
    "mark_feet": (lambda _: put(settings(), mark_feet=True), True),
    "correction_keys": (lambda _: put(settings().pairs[0].clips[0].chains["neck"], out=0.5), None),
    "pins": (lambda _: bpy.ops.sata.pin_add(), None),
}
# What the main panel holds beside options: what to retarget, and the other panels' own fields.
NO_OPTIONS = {"name", "version", "source", "action", "use_batch", "batch", "batch_active", "stack"}
NO_OPTIONS |= {"joints", "blend", "learn", "generate", "pairs", "files", "export", "scope"}


def test_the_panel_has_no_option_of_its_own():
    retarget(animate(walk(cycles=1)), target := build(human(spine=2)))
    bpy.ops.sata.correct()
    for control, _ in CONTROLS.values():
        control(target)
    names = {each.identifier for each in settings().bl_rna.properties if each.is_runtime}
    assert {name for name in names - NO_OPTIONS if not settings().is_property_set(name)} == set()


@pytest.fixture(autouse=True)
def _bundled_weights():
    yield
    preferences().weights = ""


@pytest.mark.parametrize("name", list(CONTROLS))
def test_a_setting_reaches_the_api_as_its_option(name):
    assert list(CONTROLS) == [
        each.name for each in fields(installed("motion.core.options").Options)
    ]
    status, (control, value) = installed("operators.base").status, CONTROLS[name]
    retarget(source := animate(walk(cycles=1)), target := build(human(spine=2)))
    usual = status.results[0].options
    bpy.ops.sata.correct()
    control(target)
    retarget(source, target)
    options = status.results[0].options
    assert options == replace(usual, **{name: getattr(options, name)}) != usual
    assert value is None or getattr(options, name) == value


def test_a_blend_and_a_generated_take_get_the_options_that_apply_to_them():
    source, status = animate(walk(cycles=1)), installed("operators.base").status
    retarget(source, target := build(human(spine=2)))
    for name in ("raw", "mirror", "root_motion", "frames", "reduce_keys"):
        CONTROLS[name][0](target)
    put(settings().blend, source_a=source, source_b=source)
    put(settings().generate, prompt="walk", seconds=1, takes=1)
    for operator, mirror in ((bpy.ops.sata.blend_bake, True), (bpy.ops.sata.generate, False)):
        operator()
        options = status.results[0].options
        assert (options.raw, options.mirror, options.root_motion, options.frames) == (
            True,
            mirror,
            "in-place",
            None,
        )
        assert np.isclose(options.reduce_keys, math.degrees(0.125))
