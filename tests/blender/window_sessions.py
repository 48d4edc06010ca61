"""What a user does in a real window. Each session yields to let Blender draw, and notes facts."""

import shutil
import statistics
import subprocess
import time
from functools import partial

import bpy
from mathutils import Euler

from sata_blender.motion.procedural.skeletons import dog, human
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
        for panel in (getattr(bpy.types, f"SATA_PT_{name}") for name in names):
            bpy.utils.unregister_class(panel)
            panel.bl_options, panel.bl_idname = set(), f"{panel.__name__}_open"
            bpy.utils.register_class(panel)

    def wait(self):
        """For the work to end, and the window to show it."""
        while self.status.progress:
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
        if shutil.which("import"):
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
    window.open_panels("corrections")
    with window.context():
        bpy.context.scene.render.fps, bpy.context.scene.frame_end = 30, 97
        bpy.context.scene.sata.source = scenes.animate(walk(cycles=3))
        (hero := scenes.build(human(thigh=0.36), "Hero")).location.x = 1.2
        select(hero)
    window.look((1.4, -0.5, 0.9), 5)
    window.click(bpy.ops.sata.retarget)
    yield from window.wait()
    window.click(bpy.ops.sata.correct)
    pair = bpy.context.scene.sata.pairs[0]
    pair.active, pair.chains["left arm"].out = pair.chains.find("left arm"), 0.3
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


human_preview = partial(_preview_speed, _skinned)
fox_preview = partial(_preview_speed, partial(_skinned, "mesh2motion_fox.glb", dog))
rigify_preview = partial(_preview_speed, partial(control_rigs.rigify, "human"))
