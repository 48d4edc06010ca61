"""The whole .blend, before and after every operator that writes: on success, failure and cancel."""

import json
import re
from dataclasses import dataclass, field

import bpy
import pytest

from sata_blender.motion.procedural.skeletons import dog
from tests.blender.scenes import POSED, animate, changes, installed, production_scene, snapshot
from tests.support import walk
from tools.stage import select

ASSIGNED = r"objects/Target\.animation_data\.(action|last_slot)"
NOTES = r"objects/Target\.pose\.bones\[\d+\]\.(sata_annotation|properties)"
BODY = r"objects/Target\.(sata_body|properties|pose\.bones\[\d+\]\.(sata_reference|properties))"
SETTINGS = r"scenes/Scene\.sata\."
PROFILE = r"objects/Target\.(sata_profile|properties)"
USERS = r"(objects|actions)/[^.]+\.users$"  # a setting that points at it counts as one
KEYS = (POSED, ASSIGNED, r"actions/Walk on Target\.users")
RESULT = (*KEYS, r"objects/Target\.pose\.bones\[\d+\]\.constraints\[0\]\.influence")


def spoil_worker(monkeypatch):
    monkeypatch.setenv("SATA_PYTHON", "true")


def spoil_last_step(monkeypatch):
    """When the new action has all its keys."""

    def fail(*_):
        raise installed("errors").SataError("It cannot be played.")

    monkeypatch.setattr(installed("scene.write.playback"), "_held", fail)


def select_nothing(_):
    select()


def no_source(_):
    bpy.context.scene.sata.source = None


def edit_mode(_):
    bpy.ops.object.mode_set(mode="EDIT")


@dataclass
class Case:
    allowed: tuple  # what may change on success
    spoilers: tuple = (select_nothing,)
    arguments: dict = field(default_factory=dict)


LONG = (spoil_worker, spoil_last_step)
CASES = {
    "retarget": Case((*RESULT, r"actions/Walk on Target\.001"), LONG),
    "update_result": Case((*RESULT, "actions/Walk on Target", SETTINGS + "pairs"), LONG),
    "blend_bake": Case((*RESULT, r"actions/Walk \+ Trot on Target"), LONG),
    "generate": Case((*RESULT, r"actions/Walk #\d on Target"), LONG),
    "blend_preview": Case((), (spoil_worker,)),
    "learn": Case((r"objects/Dog\.(sata_style|properties)",), (spoil_worker,)),
    "annotate": Case((NOTES,), (edit_mode,), {"text": "tail"}),
    "annotations_import": Case((NOTES,), (edit_mode,), {"filepath": "preset.json"}),
    "annotations_export": Case((), arguments={"filepath": "out.json"}),
    "joints_mirror": Case((NOTES,)),
    "joints_reset": Case((NOTES,), arguments={"everything": True}),
    "gemini_apply": Case((NOTES,)),
    "pick_reading": Case((BODY,)),
    "set_plan": Case((BODY,), arguments={"plan": "BIPED"}),
    "set_front": Case((BODY,), arguments={"way": "+X"}),
    "reset_body": Case((BODY,)),
    "reference_pose": Case((BODY,), arguments={"source": "FRAME", "frame": 3}),
    "reference_file": Case((BODY,), arguments={"filepath": "twin.blend"}),
    "show_result": Case(
        (*RESULT, r"actions/Older\.users"), (edit_mode,), {"target": "Target", "action": "Older"}
    ),
    "correct": Case((SETTINGS + "pairs", PROFILE, USERS)),
    "corrections_clear": Case((SETTINGS + "pairs", PROFILE, USERS)),
    "pin_add": Case((SETTINGS + "pairs",)),
    "pin_remove": Case((SETTINGS + "pairs",)),
    "preview": Case((), (spoil_worker,)),
    "preview_apply": Case((*RESULT, "actions/Walk on Target", SETTINGS + "pairs"), ()),
    "blend_parts": Case((SETTINGS + r"blend\.(use_)?parts",)),
    "choose_files": Case((SETTINGS + "files",), (), {"directory": "."}),
    "clear_files": Case((SETTINGS + "files",), ()),
    "export": Case((), (spoil_worker,)),
    "contact_add": Case((SETTINGS + "pairs",)),
    "contact_remove": Case((SETTINGS + "pairs",)),
    "contacts_reset": Case((SETTINGS + "pairs",)),
    "batch_list": Case((SETTINGS + "(use_)?batch", USERS), (no_source,)),
    "batch_tick": Case((SETTINGS + "batch",), (), {"use": False}),
    "learn_list": Case((SETTINGS + "learn", USERS)),
    "generate_example": Case((SETTINGS + r"generate\.prompt",), (), {"example": "jump"}),
}
# They change what is in memory, the clipboard or the extension's own folder.
NOT_THE_FILE = {
    *("cancel", "blend_stop", "learn_stop", "copy_diagnostics", "gpu_enable", "gpu_remove"),
    *("gemini_confirm", "gemini_describe", "gemini_discard"),
    *("preview_stop", "preview_wait", "results_page"),
}


def test_every_operator_is_accounted_for():
    assert set(dir(bpy.ops.sata)) == set(CASES) | NOT_THE_FILE


def prepare(name, folder):
    """A shot in which any operator can run."""
    pet = animate(walk(dog(), cycles=1, tail_pitch=1.0), "Dog")
    pet.animation_data.action.name = "Trot"
    source, target = production_scene()
    ik = target.pose.bones["shin.L"].constraints.new("IK")
    ik.target, ik.chain_count = target.parent, 2
    bpy.context.scene.frame_set(9)
    bpy.ops.sata.retarget()
    settings = bpy.context.scene.sata
    settings.blend.source_a, settings.blend.source_b = source, pet
    settings.generate.prompt, settings.generate.seconds, settings.generate.takes = "walk", 1, 2
    settings.batch.add().action = source.animation_data.action
    target.data.bones.active = target.data.bones["hand.L"]
    bpy.ops.sata.annotate(text="left arm")
    if name != "correct":
        bpy.ops.sata.correct()
    if name == "learn":
        select(pet)
        bpy.ops.sata.learn_list()
        settings.learn.clips["Trot"].use, settings.learn.minutes = True, 600
    proposal, notes = installed("operators.gemini").proposal, installed("motion.core.annotations")
    proposal.armature = target.session_uid * (name == "gemini_apply")
    proposal.annotations = {"head": notes.Annotation("head", notes.known_meaning("head"), "gemini")}
    preset = {"format": "sata-annotations", "version": 1, "bones": {"head": {"limit": 20}}}
    (folder / "preset.json").write_text(json.dumps(preset))
    if name == "reset_body":
        bpy.ops.sata.reference_pose(source="FRAME", frame=3)
    if name == "reference_file":
        bpy.data.libraries.write(str(folder / "twin.blend"), {target})
    if name in ("update_result", "preview_apply"):
        settings.mirror = True
    if name == "pin_remove":
        bpy.ops.sata.pin_add()
    if name == "clear_files":
        bpy.ops.sata.choose_files(directory=".")
    if name == "export":
        settings.export.folder = "//engine"
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
    bpy.context.scene.frame_set(9)


def whole_file():
    bpy.context.view_layer.update()
    return snapshot()


def interrupting(monkeypatch, is_time, stop):
    """Has a long operator stop between two of its steps, as its modal handler would."""
    running = installed("operators.base")
    advance = running.LongOperator._advance

    def step(operator, context):
        return (is_time(running.status.progress) and stop()) or advance(operator, context)

    monkeypatch.setattr(running.LongOperator, "_advance", step)


def cancel():
    bpy.ops.sata.cancel()
    return {"CANCELLED"}


@pytest.mark.parametrize("name", CASES)
def test_an_operator_changes_what_it_says_or_nothing(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prepare(name, tmp_path)
    case, operator, files = CASES[name], getattr(bpy.ops.sata, name), set(tmp_path.iterdir())
    target, source = bpy.context.object, bpy.data.objects["Source"]
    for spoil in case.spoilers:
        with monkeypatch.context() as patch:
            spoil(patch)
            before = whole_file()
            with pytest.raises(RuntimeError) as caught:
                operator(**case.arguments)
            assert "Traceback" not in str(caught.value)
            assert changes(before, whole_file()) == set()
        select(target)
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.context.scene.sata.source = source

    before = whole_file()
    if name == "preview_apply":
        bpy.ops.sata.preview()
    elif issubclass(
        getattr(bpy.types, f"SATA_OT_{name}"), installed("operators.base").LongOperator
    ):
        count = len(bpy.data.actions)
        moments = [lambda _: True]
        if spoil_worker in case.spoilers:
            moments.append(lambda progress: progress[0] > 0)
        if spoil_last_step in case.spoilers:
            moments.append(lambda p: p[0] > 0.999 and len(bpy.data.actions) > count)
        for is_time in moments:
            with monkeypatch.context() as patch:
                interrupting(patch, is_time, cancel)
                assert operator(**case.arguments) == {"CANCELLED"}
            assert changes(before, whole_file()) == set()
    assert set(tmp_path.iterdir()) == files

    if name == "learn":
        shown = installed("operators.learn").shown
        interrupting(
            monkeypatch,
            lambda _: len(shown.run.losses) > 40,
            lambda: setattr(shown.run, "is_stopping", True),
        )
    assert operator(**case.arguments) == {"FINISHED"}
    bpy.ops.sata.blend_stop()
    changed = changes(before, whole_file())
    assert {
        path for path in changed if not any(re.match(each, path) for each in case.allowed)
    } == set()
    assert bool(changed) == bool(case.allowed)
