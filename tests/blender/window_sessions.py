"""What a user does in a real window. Each session yields to let Blender draw, and notes facts."""

import os
import statistics
import subprocess
import time
from dataclasses import replace
from functools import partial

import bpy
import numpy as np
from mathutils import Euler

from sata_blender.motion.core.arrays import length
from sata_blender.motion.files import bvh
from sata_blender.motion.procedural.skeletons import dog, human
from tests.actions import idle, jump, sit, wave
from tests.support import RUN, SHARED, in_place, limb_error, lower_limbs, six_limbed, walk, without
from tools.stage import import_rig, select

from . import control_rigs, scenes


class Window:
    def __init__(self, folder):
        self.folder, self.status = folder, scenes.installed("operators.base").status

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return next(area for area in self.window.screen.areas if area.type == "VIEW_3D")

    def context(self):
        return bpy.context.temp_override(window=self.window, area=self.area)

    def click(self, operator):
        with self.context():
            return sorted(operator("INVOKE_DEFAULT", True))

    def press(self, key):
        for value in ("PRESS", "RELEASE"):
            self.window.event_simulate(key, value, x=400, y=400)

    def open_panels(self, *names):
        """With those that they lie in. A panel's children must be registered after it."""
        modules = scenes.installed("ui")._MODULES
        every = {
            n: each for m in modules for n, each in vars(m).items() if n.startswith("SATA_PT_")
        }
        order = [each for name, each in every.items() if name != "SATA_PT_retarget"]
        wanted = {f"SATA_PT_{name}" for name in names}
        wanted |= {every[name].bl_parent_id.removesuffix("_open") for name in wanted}
        for panel in reversed(order):
            bpy.utils.unregister_class(panel)
        for panel in order:
            if panel.__name__ in wanted:
                panel.bl_options, panel.bl_idname = set(), f"{panel.__name__}_open"
            if panel.bl_parent_id in wanted - {"SATA_PT_retarget"}:
                panel.bl_parent_id += "_open"
            bpy.utils.register_class(panel)

    @property
    def is_busy(self):
        handlers = scenes.installed("operators.preview_handlers")
        is_settling = any(not each.is_settled for each in handlers.previews)
        return self.status.progress or (is_settling and not handlers.settling.problem)

    def wait(self):
        """For the work to end, and the window to show it."""
        yield
        while self.is_busy:
            yield
        yield from range(8)

    def look(self, place, distance):
        view = self.area.spaces.active.region_3d
        view.view_location, view.view_distance = place, distance
        view.view_rotation = Euler((1.4, 0, 0.5)).to_quaternion()

    def picture(self, name):
        yield from self.wait()
        self.snap(name)

    def snap(self, name):
        if "SATA_PICTURES" in os.environ:
            subprocess.run(["import", "-window", "root", self.folder / f"{name}.png"], check=True)


def interruptions(window, facts):
    with window.context():
        bpy.context.scene.sata.source = scenes.animate(walk(cycles=8).frames(slice(-9)))
        select(scenes.build(dog()))
        bpy.ops.ed.undo_push(message="Set up")

    def started():
        facts["started"] = window.click(bpy.ops.sata.retarget)
        while window.status.progress[0] < 0.25:
            yield

    def undo():
        with window.context():
            bpy.ops.ed.undo()

    yield from started()
    window.press("ESC")
    yield from window.wait()
    facts["after_escape"] = bpy.data.actions.keys()
    window.click(bpy.ops.sata.retarget)
    facts["ticks_while_running"] = 0
    while window.status.progress:
        facts["ticks_while_running"] += 1
        yield
    facts["after_success"] = bpy.data.actions.keys()
    yield from window.wait()
    undo()
    yield
    facts["after_undo"] = bpy.data.actions.keys(), sorted(bpy.data.objects.keys())
    with window.context():
        bpy.ops.ed.undo_push(message="Something else")
    yield from started()
    undo()
    yield from window.wait()
    facts["undo_meanwhile"] = bpy.data.actions.keys()
    yield from started()
    with window.context():
        bpy.ops.object.delete()
    yield from window.wait()
    facts["delete_meanwhile"] = bpy.data.actions.keys(), window.status.refusal
    with window.context():
        select(scenes.build(dog()))
    yield from started()
    bpy.ops.wm.read_homefile(use_empty=True)
    yield from window.wait()
    facts["open_meanwhile"] = bpy.data.actions.keys(), bpy.ops.sata.retarget.poll()


def corrections(window, facts):
    window.open_panels("corrections", "contacts")
    with window.context():
        bpy.context.scene.render.fps, bpy.context.scene.frame_end = 30, 97
        bpy.context.scene.sata.source = scenes.animate(walk(cycles=3))
        (hero := scenes.build(human(thigh=0.36), "Hero")).location.x = 1.2
        select(hero)
    window.look((1.4, -0.5, 0.9), 5)
    window.click(bpy.ops.sata.retarget)
    yield from window.wait()
    window.click(bpy.ops.sata.correct)
    profile = hero.sata_profile
    profile.active, profile.chains["left arm"].out = profile.chains.find("left arm"), 0.3
    window.click(bpy.ops.sata.update_result)
    yield from window.wait()
    facts["actions"], window.status.results = bpy.data.actions.keys(), []
    yield from window.picture("corrections")
    window.open_panels("options", "batch")
    window.click(bpy.ops.sata.batch_list)
    with window.context():
        select(hero, scenes.build(dog()))
    window.click(bpy.ops.sata.retarget)
    yield from window.picture("batch")
    facts["results"] = len(window.status.results)


def _shown(armature):
    """What the panels have found by themselves: the reading, its limbs, and if it has doubts."""
    rig = scenes.installed("scene.jobs.analysis_cache").cached_analysis(armature).rig
    words = scenes.installed("motion.body.alternatives")
    return words.describe_reading(rig), words.describe_limbs(rig), bool(rig.anatomy.doubts)


def body(window, facts):
    window.open_panels("body")
    with window.context():
        select(pet := scenes.build(without(dog(), "upperarm.L", "forearm.L", "cannon.L", "paw.L")))
    window.look((0, 0, 0.35), 2.2)
    yield from window.wait()
    yield from window.picture("body")
    facts["first_guess"] = _shown(pet)
    for index, name in ((0, "confirmed"), (1, "next")):
        with window.context():
            bpy.ops.sata.pick_reading(index=index)
        yield from window.wait()
        facts[name] = _shown(pet)
        window.click(bpy.ops.sata.reset_body)
        yield from window.wait()
    facts["reset"] = _shown(pet)


def six_limbs(window, facts):
    skeleton, name = six_limbed()
    window.open_panels("joints")
    with window.context():
        bpy.context.scene.render.fps, fields = 30, bpy.context.scene.sata.joints
        bpy.context.scene.sata.source = source = scenes.animate(walk(arm_swing=0.9))
        source.location.x, fields.overlay = -1.4, True
        select(creature := scenes.build(skeleton))
    source.data.display_type = creature.data.display_type = "STICK"
    window.look((0, 0, 0.9), 4.6)
    yield from window.wait()
    fields.index = creature.pose.bones.find(name["upperarm.L"])
    yield from window.picture("joints-guess")
    facts["first_guess"] = _shown(creature)
    with window.context():
        fields.sentence = "left wing"
    yield from window.wait()
    window.click(bpy.ops.sata.joints_mirror)
    yield from window.wait()
    facts["mended"] = _shown(creature)
    window.click(bpy.ops.sata.retarget)
    yield from window.wait()
    limbs = lower_limbs(name)
    facts["limb_error"] = limb_error(scenes.played(source), scenes.played(creature), ours=limbs)
    bpy.context.scene.frame_set(2)
    yield from window.picture("joints-result")


def _blending(window, target):
    """A walk and a run on a target that the function `target` makes."""
    window.open_panels("blend")
    with window.context():
        scene = bpy.context.scene
        scene.render.fps, blend = 30, scene.sata.blend
        blend.source_a = scenes.animate(in_place(walk(cycles=1)), "Walker")
        blend.source_b = scenes.animate(in_place(walk(cycles=1, **RUN)), "Runner")
        blend.source_a.location.x, blend.source_b.location.x = -1.3, 1.3
        select(made := target())
    window.look((0.5, 0, 0.8), 5.5)
    window.click(bpy.ops.sata.blend_preview)
    yield from window.wait()
    return made


def _skinned(file="mesh2motion_human.glb", likeness=human):
    """A real character, where there is one."""
    if SHARED.is_dir():
        armature = import_rig(SHARED / "rigs" / file)
        armature.show_in_front = armature.data.show_bone_custom_shapes = False
        armature.data.display_type = "WIRE"
        return armature
    scenes.add_skin(armature := scenes.build(likeness(), "Hero"))
    return armature


def blending(window, facts):
    yield from _blending(window, _skinned)
    scene, poses = bpy.context.scene, []
    name = bpy.context.view_layer.objects.active.name
    scene.sata.blend.ghosts = True
    scene.frame_set(3)

    def pose():
        return [round(v, 3) for bone in bpy.data.objects[name].pose.bones for v in bone.head]

    for scene.sata.blend.mix in (0.1, 0.5):
        with window.context():
            bpy.ops.ed.undo_push(message="Mix")
        yield from window.wait()
        poses.append(pose())
    yield from window.picture("blend")
    with window.context():
        bpy.ops.ed.undo()
    yield from window.wait()
    facts["slider_moves_it"], facts["undo_moves_it_back"] = poses[0] != poses[1], pose() == poses[0]
    window.click(bpy.ops.sata.blend_stop)
    yield from window.wait()
    poses.append(pose())
    with window.context():
        bpy.ops.ed.redo()
    yield from window.wait()
    facts["redo_brings_no_preview_back"] = pose() == poses[-1] != poses[0]


def directing(window, facts):
    """As the manual has it: preview, correct, pin, undo, save and apply."""
    with window.context():
        scene = bpy.context.scene
        scene.render.fps, scene.frame_end = 30, 97
        scene.sata.source = source = scenes.animate(idle(97))
        source.location.x, source.data.display_type = -1.3, "STICK"
        waving = scenes.animate(wave(97), "Other")
        source.animation_data.action.name, waving.animation_data.action.name = "Idle", "Wave"
        waving.animation_data.action.use_fake_user = True
        bpy.data.objects.remove(waving)
        (rail := scenes.link("Rail")).location, rail.empty_display_size = (-0.35, -0.5, 1.15), 0.1
        select(hero := _skinned())
        scene.frame_set(40)
        own = set(bpy.data.actions.keys())
    name, hands = (
        hero.name,
        [b.name for b in hero.pose.bones if b.name in ("hand_l", "hand_r", "hand.L", "hand.R")],
    )
    window.look((0.2, 0, 0.9), 4.2)
    yield from window.picture("sidebar")

    def places():
        rig = bpy.data.objects[name]
        return np.array([rig.matrix_world @ rig.pose.bones[each].head for each in sorted(hands)])

    def step(message):
        scene.update_tag()  # as a click in the panel does
        with window.context():
            bpy.ops.ed.undo_push(message=message)
        yield from window.wait()
        return places()

    window.open_panels("corrections", "pins")
    window.click(bpy.ops.sata.preview)
    idling = yield from step("Preview")
    scene.sata.action = bpy.data.actions["Wave"]
    waving = yield from step("Clip")
    facts["another_clip_shows"] = bool(waving[0, 2] > idling[0, 2] + 0.5)
    window.click(bpy.ops.sata.correct)
    hero.sata_profile.active = hero.sata_profile.chains.find("left arm")
    hero.sata_profile.chains["left arm"].forward = 0.5
    corrected = yield from step("Correction")
    facts["a_correction_shows"] = bool(length(corrected - waving)[0] > 0.1)
    scene.frame_set(30)
    window.click(bpy.ops.sata.pin_add)
    pin, scene.sata.scope = scene.sata.pairs[0].clips[0].pins[0], "CLIP"
    pin.chain, pin.holder = "right arm", rail
    scene.frame_set(40)
    pinned = yield from step("Pin")
    facts["the_hand_is_on_the_rail"] = bool(length(pinned[1] - rail.location) < 0.01)
    rail.location.z = 1.3
    facts["it_follows_the_rail"] = bool(length((yield from step("Rail"))[1] - rail.location) < 0.01)
    yield from window.picture("direct")
    with window.context():
        bpy.ops.ed.undo()
    yield from window.wait()
    facts["undo_takes_it_back"] = bool(length(places() - pinned).max() < 1e-3)
    with window.context():
        bpy.ops.wm.save_as_mainfile(filepath=str(window.folder / "shot.blend"))
    yield from window.wait()
    facts["no_keys_so_far"] = set(bpy.data.actions.keys()) == own
    window.click(bpy.ops.sata.preview_apply)
    yield from window.wait()
    facts["apply_gives_the_same"] = bool(length(places() - pinned).max() < 1e-3)
    facts["one_action"] = len(bpy.data.actions) == len(own) + 1


def exporting(window, facts):
    """A folder of clips onto two characters, and on to an engine."""
    (clips := window.folder / "clips").mkdir(exist_ok=True)
    for make in (walk, wave, jump, sit):
        bvh.write(clips / f"{make.__name__}.bvh", bvh.from_clip(make()))
    window.open_panels("export")
    with window.context():
        bpy.context.scene.render.fps, settings = 30, bpy.context.scene.sata
        hero, fox = _skinned(), _skinned("mesh2motion_fox.glb", dog)
        hero.name, fox.name, fox.location.x = "Hero", "Fox", -1.6
        select(hero, fox)
        bpy.ops.sata.choose_files(directory=str(clips))
        bpy.ops.wm.save_as_mainfile(filepath=str(window.folder / "shot.blend"))
    window.look((0.3, 0, 0.7), 5.5)
    hero.sata_profile.engine = "UNREAL"
    settings.export.use, settings.export.overwrite, settings.export.folder = True, True, "//game"
    window.click(bpy.ops.sata.retarget)
    yield from window.picture("export")
    facts["files"] = sorted(path.name for path in (window.folder / "game").iterdir())


def learning(window, facts):
    window.open_panels("style")
    shown = scenes.installed("operators.learn").shown
    with window.context():
        bpy.context.scene.render.fps = 30
        select(pet := scenes.animate(walk(dog(), cycles=1, tail_pitch=1.0), "Dog"))
        bpy.ops.wm.save_as_mainfile(filepath=str(window.folder / "shot.blend"))
    window.look((0.4, 0, 0.4), 3)
    window.click(bpy.ops.sata.learn_list)
    bpy.context.scene.sata.learn.clips[0].use, bpy.context.scene.sata.learn.minutes = True, 10
    with window.context():
        bpy.ops.ed.undo_push(message="Ticked")
        pet.location.x = 1
        bpy.ops.ed.undo_push(message="Moved")
    window.click(bpy.ops.sata.learn)
    while len(shown.run.losses) < 5:
        yield
    window.press("ESC")
    with window.context():
        bpy.ops.ed.undo()
    while len(shown.run.losses) < 30 and shown.is_running:
        yield
    window.snap("learning")
    facts["outlived_escape_and_undo"] = shown.is_running
    window.click(bpy.ops.sata.learn_stop)
    yield from window.wait()
    facts["style"] = bpy.data.objects["Dog"].sata_style


def generating(window, facts):
    window.open_panels("generate")
    window.area.tag_redraw()
    while not scenes.installed("scene.jobs.client").running_worker():
        yield
    facts["started_by_the_panel"] = True
    with window.context():
        select(fox := _skinned("mesh2motion_fox.glb", dog))
        bpy.data.batch_remove(list(bpy.data.actions))
        bpy.ops.sata.generate_example(example="sneak forward, then jump")
    fox.name, bpy.context.scene.render.fps = "Fox", 30
    window.click(bpy.ops.sata.generate)
    yield
    window.click(bpy.ops.sata.cancel)
    yield from window.wait()
    facts["after_cancel"] = bpy.data.actions.keys()
    window.click(bpy.ops.sata.generate)
    yield from window.wait()
    facts["takes"] = [result.action for result in window.status.results]
    bpy.context.scene.frame_set(20)
    window.look(fox.matrix_world @ fox.pose.bones[1].head, 5)
    yield from window.picture("generate")
    window.click(bpy.ops.sata.copy_diagnostics)
    facts["copied"] = "Device: C" in bpy.context.window_manager.clipboard
    with window.context():
        window.area.type = "PREFERENCES"
    bpy.context.preferences.active_section, bpy.context.window_manager.addon_search = (
        "ADDONS",
        "SATA",
    )
    bpy.ops.preferences.addon_expand(module=scenes.ADDON)
    yield from window.picture("preferences")


def _milliseconds(change, values):
    """Until the mesh has its new shape, and only drawing is left."""
    times = []
    for value in values:
        began = time.perf_counter()
        change(value)
        bpy.context.view_layer.update()
        times.append(1000 * (time.perf_counter() - began))
    return times


def _frames_drawn_a_second(window, seconds=5):
    """Each frame counts when the viewport first draws it, so one that is dropped does not."""
    scene, drawn, space = bpy.context.scene, {}, bpy.types.SpaceView3D
    scene.frame_set(1)
    yield from window.wait()
    counter = space.draw_handler_add(
        lambda: drawn.setdefault(scene.frame_current, time.perf_counter()) and None,
        (),
        "WINDOW",
        "POST_PIXEL",
    )
    window.click(bpy.ops.screen.animation_play)
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        yield
    window.click(bpy.ops.screen.animation_play)
    space.draw_handler_remove(counter, "WINDOW")
    times = sorted(drawn.values())[1:]
    return (len(times) - 1) / (times[-1] - times[0])


def _preview_speed(target, window, facts):
    """For the benchmark: the preview, and then its bake, in the same window."""
    yield from _blending(window, target)
    scene, view = bpy.context.scene, window.area.spaces.active
    view.show_gizmo = view.show_region_ui = view.show_region_toolbar = False
    view.overlay.show_overlays = False
    bpy.context.preferences.system.viewport_aa = "OFF"
    waits = _milliseconds(partial(setattr, scene.sata.blend, "mix"), [n / 30 for n in range(30)])
    facts["slider to posed mesh, median ms"] = statistics.median(waits)
    facts["slider to posed mesh, worst ms"] = max(waits)
    for frame, scene.sata.blend.mix in ((1, 0), (150, 1)):
        scene.sata.blend.keyframe_insert("mix", frame=frame)
    for what in ("preview", "bake"):
        frames = _milliseconds(scene.frame_set, range(1, 129))
        facts[f"{what}, mean ms to pose a frame"] = statistics.mean(frames)
        # Without a graphics card, drawing a mesh may take longer than a frame. Its bounds do
        # not, and it is still deformed to find them.
        for shown in ("BOUNDS", "SOLID"):
            for each in scene.objects:
                each.display_type = shown
            rate = yield from _frames_drawn_a_second(window)
            facts[f"{what}, frames a second as {shown.lower()}"] = rate
        window.click(bpy.ops.sata.blend_bake)
        yield from window.wait()


def _live_speed(target, window, facts):
    """For the benchmark. Each clip is new to the worker, and has 100 frames."""
    with window.context():
        scene, actions = bpy.context.scene, []
        scene.render.fps = 30
        for index in range(8):
            clip = walk(cycles=4, arm_swing=0.3 + 0.1 * index).frames(slice(100))
            if SHARED.is_dir():
                dance = bvh.read(SHARED / "rigs/cmu_94_01_dance.bvh").clip()
                clip = replace(dance.frames(slice(1 + 400 * index, 401 + 400 * index, 4)), fps=30)
            scene.sata.source = scenes.animate(clip)
            actions.append(scene.sata.source.animation_data.action)
        select(made := target())
        scene.frame_set(50)
    for each in scene.objects:
        each.display_type = "BOUNDS"  # without a graphics card, drawing would take the longest
    window.click(bpy.ops.sata.preview)
    yield from window.wait()
    window.click(bpy.ops.sata.correct)
    yield from window.wait()
    out, head = made.sata_profile.chains["neck"], made.pose.bones[len(made.pose.bones) // 4]
    waits = _milliseconds(partial(setattr, out, "forward"), [n / 60 for n in range(1, 31)])
    facts["correction to posed mesh, median ms"] = statistics.median(waits)
    facts["correction to posed mesh, worst ms"] = max(waits)
    yield from window.wait()
    shown, settled, preview = [], [], scenes.installed("operators.preview_handlers").previews[0]
    began, before = [], []

    class Choose(bpy.types.Operator):
        """On a key, since what a timer changes is drawn before any other timer has its turn."""

        bl_idname, bl_label = "test.choose", "Choose"

        def execute(self, _context):
            before.append(head.matrix.copy())
            began.append(time.perf_counter())
            scene.sata.action = actions[len(began) - 1]
            return {"FINISHED"}

    def note_the_pose(updated, _graph):
        if updated == scene and len(shown) < len(began) and head.matrix != before[-1]:
            shown.append(1000 * (time.perf_counter() - began[-1]))

    bpy.utils.register_class(Choose)
    keys = bpy.context.window_manager.keyconfigs.addon.keymaps.new("Window").keymap_items
    keys.new(Choose.bl_idname, "F19", "PRESS")
    bpy.app.handlers.depsgraph_update_post.append(note_the_pose)
    for count in range(1, len(actions)):
        for value in ("PRESS", "RELEASE"):
            window.window.event_simulate("F19", value)
        while len(shown) < count or not preview.is_settled:
            yield "hurry"
        settled.append(1000 * (time.perf_counter() - began[-1]))
        yield from window.wait()
    facts["another clip to posed mesh, median ms"] = statistics.median(shown)
    facts["another clip to posed mesh, worst ms"] = max(shown)
    facts["another clip until settled, median ms"] = statistics.median(settled)


human_live = partial(_live_speed, _skinned)
fox_live = partial(_live_speed, partial(_skinned, "mesh2motion_fox.glb", dog))
human_preview = partial(_preview_speed, _skinned)
fox_preview = partial(_preview_speed, partial(_skinned, "mesh2motion_fox.glb", dog))
rigify_preview = partial(_preview_speed, partial(control_rigs.rigify, "human"))
