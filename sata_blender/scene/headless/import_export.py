"""Blender's own importers and exporters, set so that a pose survives the trip."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Object

from ...errors import ChoiceNeededError, SataError
from ...motion.files import bvh
from ...motion.retarget.result import Result
from .. import compat
from ..followers import controlling_armature
from ..posing import clear_pose
from ..write import keyframes
from ..write.garments import garments_of
from .bvh_armature import ImportedRig, clip_of_all_bones
from .character import is_metarig
from .node_skeleton import armature_from_nodes

_OPS: Any = bpy.ops


def open_empty() -> None:
    _OPS.wm.read_homefile(use_empty=True)
    set_rate(30)


def set_rate(fps: float) -> None:
    render = bpy.context.scene.render
    render.fps = max(round(fps), 1)
    render.fps_base = render.fps / fps


def open_file(path: Path) -> None:
    """In place of whatever is open."""
    suffix, name = path.suffix.lower(), str(path)
    open_empty()
    try:
        if suffix == ".blend":
            _OPS.wm.open_mainfile(filepath=name, load_ui=False, use_scripts=False)
        elif suffix == ".fbx":
            _OPS.import_scene.fbx(filepath=name)
        elif suffix in (".glb", ".gltf"):
            _OPS.import_scene.gltf(filepath=name, disable_bone_shape=True)
        else:
            ImportedRig(bvh.read(path).clip().skeleton, path.stem)
    except RuntimeError as error:
        raise SataError(f"Blender cannot read {path.name}: {_cause(error)}") from error
    if suffix != ".blend" and not bpy.data.armatures:
        armature_from_nodes(path.stem)


def choose_armature(path: Path, name: str | None) -> Object:
    """The open file's one armature. Metarigs, clothes and those that it works do not count."""
    armatures: list[Any] = [o for o in bpy.context.scene.objects if o.type == "ARMATURE"]
    chosen = [o for o in armatures if o.name == name]
    if not name:
        chosen = [o for o in armatures if not is_metarig(o, armatures)] or armatures
        chosen = [o for o in chosen if controlling_armature(o) not in chosen] or chosen
        body = max(
            chosen, key=lambda each: (len(each.data.bones), _skin_height(each)), default=None
        )
        clothes = garments_of(body, chosen) if body else []
        chosen = [each for each in chosen if each not in clothes]
    if len(chosen) == 1:
        return chosen[0]
    if not armatures:
        raise SataError(f"{path.name} holds no armature.")
    names = ", ".join(armature.name for armature in armatures)
    raise ChoiceNeededError(f"{path.name} holds the armatures {names}", "armature")


def _skin_height(armature: Any) -> float:
    return max((child.dimensions.z for child in armature.children), default=0.0)


def title(path: Path, action: Action, armature: Object) -> str:
    """The clip's name in its file, without what the importer has added."""
    if path.suffix.lower() == ".blend":
        return action.name
    return action.name.rpartition("|")[2].removesuffix(f"_{armature.name}") or action.name


def save_file(path: Path, name: str, armature: Any, results: list[Result]) -> None:
    """Writes `path` and nothing beside it. `name` is what the file will be called.

    A .blend keeps all that it held. The other formats get the results as their only clips.
    """
    suffix = path.suffix.lower()
    try:
        if suffix == ".blend":
            _OPS.wm.save_as_mainfile(filepath=str(path), copy=True)
            return
        made = {bpy.data.actions[result.action]: result for result in results}
        bpy.data.batch_remove([action for action in bpy.data.actions if action not in made])
        # A BVH target's armature is named after its file, and it has no clothes.
        owners = {a: bpy.data.objects.get(each.target, armature) for a, each in made.items()}
        for action, result in made.items():
            action.name = result.title
        if suffix == ".fbx":
            _save_fbx(path, name, owners)
        elif suffix in (".glb", ".gltf"):
            _save_gltf(path, owners, is_reduced=bool(results[0].options.reduce_keys))
        else:
            bvh.write(path, bvh.from_clip(clip_of_all_bones(armature)))
    except RuntimeError as error:
        # For a .blend, Blender names the cause of whatever failed last, such as cleaning up.
        cause = "its disk has no room, or refuses it." if suffix == ".blend" else _cause(error)
        raise SataError(f"Blender cannot write {name}: {cause}") from error


def _save_fbx(path: Path, name: str, owners: dict[Action, Any]) -> None:
    armatures, scene = set(owners.values()), bpy.context.scene
    options = {"bake_anim_use_nla_strips": False, "bake_anim_simplify_factor": 0}
    if len(armatures) == 1:
        # Where no mesh is bound to a bone, FBX takes the pose on show for its rest.
        clear_pose(armature := armatures.pop())
        armature.animation_data.action = None
    elif len(owners) == len(armatures):  # only the scene's own take moves several armatures
        options["bake_anim_use_all_actions"], action = False, next(iter(owners))
        scene.name, (scene.frame_start, scene.frame_end) = (
            action.name,
            (round(end) for end in action.frame_range[:]),
        )
    else:
        raise SataError(
            f"{name} can hold one clip for several armatures: write glTF, or choose one action."
        )
    bpy.context.view_layer.update()
    _name_packed_images()
    with tempfile.TemporaryDirectory() as folder:  # its textures' paths hold the file's own name
        _OPS.export_scene.fbx(
            filepath=str(Path(folder, name)),
            add_leaf_bones=False,
            path_mode="COPY",
            embed_textures=True,
            **options,
        )
        shutil.copyfile(Path(folder, name), path)


def _name_packed_images() -> None:
    """The exporter embeds one image for each file name, and those from a glb have none."""
    taken = set()
    image: Any
    for index, image in enumerate(image for image in bpy.data.images if image.packed_file):
        suffix = ".jpg" if image.packed_file.data.startswith(b"\xff\xd8") else ".png"
        name = bpy.path.basename(image.filepath) or bpy.path.clean_name(image.name) + suffix
        taken.add(name := f"{index}-{name}" if name in taken else name)
        image.filepath_raw = f"//{name}"


def _save_gltf(path: Path, owners: dict[Action, Any], *, is_reduced: bool) -> None:
    armatures = list(dict.fromkeys(owners.values()))
    titles = [action.name for action, owner in owners.items() if owner == armatures[0]]
    for armature in armatures:
        if is_reduced and any(bone.constraints for bone in armature.pose.bones):
            raise SataError(
                f"glTF bakes the constraints of {armature.name}: to reduce keys, write a .blend."
            )
        own = (action for action, owner in owners.items() if owner == armature)
        for action, clip_name in zip(own, titles, strict=True):
            keyframes.stack(armature, action, clip_name)  # tracks of one name make one clip
    preferences: Any = bpy.context.preferences.addons["io_scene_gltf2"].preferences
    preferences.allow_embedded_format = True
    with tempfile.TemporaryDirectory() as folder:  # the exporter insists on a lower-case suffix
        written = Path(folder, f"character{path.suffix.lower()}")
        _OPS.export_scene.gltf(
            filepath=str(written),
            export_format="GLB" if written.suffix == ".glb" else "GLTF_EMBEDDED",
            export_anim_slide_to_zero=True,
            export_force_sampling=not is_reduced,
            use_active_scene=True,
            **compat.GLTF_CLIPS_BY_TRACK if armatures[1:] else {},
        )
        shutil.copyfile(written, path)


def _cause(error: RuntimeError) -> str:
    """An importer's error is a whole traceback, whose last line is the cause."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location")]
    return (lines[-1] if lines else "").removeprefix("Error: ").rstrip(".") + "."
