"""What a VRM avatar, or a VRM animation, says that its nodes are. Both are binary glTF."""

import json
import re
import struct
from pathlib import Path

from ..core.annotations import Annotation, Annotations
from ..core.roles import Role

_HEADER = struct.Struct("<4s8xI4x")  # the magic, and the length of the JSON that follows
_ROLES = {
    "UpperArm": Role("arm", "upper"),
    "LowerArm": Role("arm", "lower"),
    "Hand": Role("arm", "end"),
    "UpperLeg": Role("leg", "upper"),
    "LowerLeg": Role("leg", "lower"),
    "Foot": Role("leg", "end"),
}


def humanoid(path: Path) -> Annotations:
    """The limbs and the head, by their nodes' names. Empty for any other file."""
    if path.suffix.lower() not in (".vrm", ".vrma"):
        return {}
    with path.open("rb") as file:
        magic, size = _HEADER.unpack(file.read(_HEADER.size))
        content = json.loads(file.read(size) if magic == b"glTF" else path.read_bytes())
    extensions, found = content.get("extensions", {}), {}
    for name in ("VRM", "VRMC_vrm", "VRMC_vrm_animation"):
        bones = extensions.get(name, {}).get("humanoid", {}).get("humanBones", {})
        pairs = bones.items() if isinstance(bones, dict) else ((b["bone"], b) for b in bones)
        for bone, entry in pairs:
            if (role := _role(bone)) and 0 <= (node := entry["node"]) < len(content["nodes"]):
                found[content["nodes"][node].get("name", f"Node_{node}")] = Annotation(role=role)
    return found


def _role(bone: str) -> Role | None:
    if limb := re.fullmatch(f"(left|right)({'|'.join(_ROLES)})", bone):
        return _ROLES[limb[2]]._replace(side=limb[1])
    return Role("head") if bone == "head" else None
