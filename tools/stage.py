"""Inside Blender: imports rigs, and renders their skinned motion over a chequered floor."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from sata_blender.motion.core.arrays import Floats

_VIEW = Vector((1.0, -0.55, 0.33)).normalized()


def import_rig(path: Path, action: str = "", *, real_time: bool = True) -> Any:
    """The file's armature, playing the first action whose name contains `action`."""
    objects, actions = set(bpy.data.objects), set(bpy.data.actions)
    operators: Any = bpy.ops
    if path.suffix == ".bvh":
        operators.import_anim.bvh(filepath=str(path), use_fps_scale=real_time)
    elif path.suffix == ".fbx":
        operators.import_scene.fbx(filepath=str(path))
    else:
        operators.import_scene.gltf(filepath=str(path))
    armature: Any = next(o for o in set(bpy.data.objects) - objects if o.type == "ARMATURE")
    if action:
        own = sorted(set(bpy.data.actions) - actions, key=lambda each: (len(each.name), each.name))
        armature.animation_data.action = next(a for a in own if action.lower() in a.name.lower())
    return armature


def select(*chosen: Any) -> None:
    bpy.context.view_layer.update()
    for each in bpy.context.view_layer.objects:
        each.select_set(each in chosen)
    bpy.context.view_layer.objects.active = chosen[0] if chosen else None


def render(armature: Any, frames: list[float], folder: Path, pixels: tuple[int, int]) -> None:
    """One picture for each frame, from a camera that follows the body."""
    scene: Any = bpy.context.scene
    meshes = [each for each in armature.children_recursive if each.type == "MESH"]
    for each in scene.objects:
        each.hide_render = each not in meshes
    boxes = np.array([_bounds(meshes, frame) for frame in frames])
    extent, top = (boxes[:, 1] - boxes[:, 0]).max(axis=0), boxes[:, 1, 2].max()
    width = max(1.1 * extent[1], 0.75 * extent[0], 1.25 * top * pixels[0] / pixels[1])
    camera: Any = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    scene.camera, camera.rotation_euler = camera, _VIEW.to_track_quat("Z", "Y").to_euler()
    camera.data.type, camera.data.ortho_scale, camera.data.clip_end = "ORTHO", width, 40 * width
    lowest = float(np.median(boxes[:, 0, 2]))  # a fish is modelled around its origin
    _add_floor(width / 6, lowest if lowest < -0.25 * top else 0.0)
    scene.render.engine, scene.view_settings.view_transform = "BLENDER_WORKBENCH", "Standard"
    scene.render.resolution_x, scene.render.resolution_y = pixels
    scene.view_settings.exposure = 0.9
    scene.display.render_aa, scene.display.shading.show_shadows = "5", True
    scene.display.shading.color_type, scene.display.shading.shadow_intensity = "OBJECT", 0.3
    for mesh in meshes:
        mesh.color = (0.9, 0.36, 0.1, 1.0)
    for index, (frame, box) in enumerate(zip(frames, boxes, strict=True)):
        scene.frame_set(int(frame), subframe=frame % 1)
        camera.location = Vector((*box.mean(axis=0)[:2], 0.45 * top)) + _VIEW * 10 * width
        scene.render.filepath = str(folder / f"{index:03}.png")
        bpy.ops.render.render(write_still=True)


def film(source: Path, action: str, targets: list[Path], frames: list[float], folder: Path) -> None:
    """Retarget one clip onto each target, and render it into a folder of the target's name."""
    bpy.ops.preferences.addon_enable(module="bl_ext.user_default.sata_blender")
    scene: Any = bpy.context.scene
    scene.render.fps = 30
    scene.sata.source = import_rig(source, action)
    for path in targets:
        select(target := import_rig(path))
        operators: Any = bpy.ops
        operators.sata.retarget()
        render(target, frames, folder / path.stem, (300, 210))


def _bounds(meshes: list[Any], frame: float) -> Floats:
    bpy.context.scene.frame_set(int(frame))
    posed = [mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()) for mesh in meshes]
    corners = np.array([each.matrix_world @ Vector(c) for each in posed for c in each.bound_box])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _add_floor(tile: float, height: float) -> None:
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    for parity, shade in enumerate((1.0, 0.85)):
        tiles = [(x, y, 0) for x in range(-30, 30) for y in range(-50, 30) if (x + y) % 2 == parity]
        points = (np.array(tiles)[:, None] + corners).reshape(-1, 3) * tile + (0, 0, height)
        mesh = bpy.data.meshes.new("Floor")
        mesh.from_pydata(points.tolist(), [], np.arange(len(points)).reshape(-1, 4).tolist())
        floor: Any = bpy.data.objects.new("Floor", mesh)
        floor.color, floor.display.show_shadows = (shade, shade, shade, 1.0), False
        bpy.context.scene.collection.objects.link(floor)
