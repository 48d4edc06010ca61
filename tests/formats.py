"""Likenesses of VRM files, written from the specification."""

import json
import struct

import numpy as np

from sata_blender.motion.core import quat
from tests.support import X, turn

_HUMANOID = {"hips": "hips", "spine1": "spine", "neck": "neck", "head": "head"}
_LIMBS = {"upperarm": "UpperArm", "forearm": "LowerArm", "hand": "Hand"}
_LIMBS |= {"thigh": "UpperLeg", "shin": "LowerLeg", "foot": "Foot"}
_HUMANOID |= {f"{n}.{s[0].upper()}": s + v for n, v in _LIMBS.items() for s in ("left", "right")}


class _Glb:
    def __init__(self, clip):
        """Its nodes are named by number, so that only the humanoid map says what they are."""
        self.clip, self.data = clip.turned(turn(X, -90)), b""
        skeleton = self.clip.skeleton
        self.joints = [joint for joint, below in enumerate(skeleton.children) if below]
        nodes = []
        for joint in self.joints:
            below = [self.joints.index(c) for c in skeleton.children[joint] if c in self.joints]
            node = {"name": f"J{joint}", "translation": skeleton.offsets[joint].tolist()}
            nodes.append(node | ({"children": below} if below else {}))
        self.bones = {
            v: {"node": self.joints.index(skeleton.names.index(n))} for n, v in _HUMANOID.items()
        }
        self.content = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}]}
        self.content |= {"nodes": nodes, "accessors": [], "bufferViews": []}

    def add(self, values, kind, dtype="f4"):
        values, views = np.asarray(values, dtype), self.content["bufferViews"]
        views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes})
        flat, self.data = values.reshape(len(values), -1), self.data + values.tobytes()
        own = {"bufferView": len(views) - 1, "count": len(values), "type": kind}
        own |= {"componentType": {"f4": 5126, "u2": 5123}[dtype]}
        self.content["accessors"].append(
            own | {"min": flat.min(0).tolist(), "max": flat.max(0).tolist()}
        )
        return len(views) - 1

    def write(self, path, extension, humanoid):
        self.content |= {"buffers": [{"byteLength": len(self.data)}], "extensionsUsed": [extension]}
        self.content["extensions"] = {extension: {"humanoid": {"humanBones": humanoid}}}
        text = json.dumps(self.content).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
        return path


def write_vrma(path, clip):
    """Nodes without a skin, the hips' translation, and a node for an expression."""
    file = _Glb(clip)
    (rotations, offsets), nodes = file.clip.to_local(), file.content["nodes"]
    times = file.add(np.arange(len(clip)) / clip.fps, "SCALAR")
    curves = [
        (n, "rotation", np.roll(quat.unroll(rotations[:, j]), -1, 1))
        for n, j in enumerate(file.joints)
    ]
    curves += [(0, "translation", offsets[:, 0]), (len(nodes), "translation", 0 * offsets[:, 0])]
    file.content["scenes"][0]["nodes"].append(len(nodes))
    nodes.append({"name": "happy"})
    samplers = [{"input": times, "output": file.add(v, f"VEC{v.shape[1]}")} for _, _, v in curves]
    channels = [
        {"sampler": i, "target": {"node": n, "path": p}} for i, (n, p, _) in enumerate(curves)
    ]
    file.content["animations"] = [{"samplers": samplers, "channels": channels}]
    return file.write(path, "VRMC_vrm_animation", file.bones)


def write_vrm(path, clip, version=1):
    """A triangle on each bone. Version 0 faces the other way, and lists its bones."""
    file = _Glb(clip if version else clip.turned(quat.yaw(np.pi)))
    skeleton, count = file.clip.skeleton, len(file.joints)
    heads = skeleton.rest[file.joints]
    tails = skeleton.rest[[skeleton.children[joint][0] for joint in file.joints]]
    points = np.stack([heads, tails, (heads + tails) / 2 + 0.02], axis=1).reshape(-1, 3)
    binds = np.tile(np.eye(4), (count, 1, 1))
    binds[:, 3, :3] = -heads
    attributes = {
        "POSITION": file.add(points, "VEC3"),
        "JOINTS_0": file.add(np.outer(np.arange(count).repeat(3), [1, 0, 0, 0]), "VEC4", "u2"),
        "WEIGHTS_0": file.add(np.tile([1, 0, 0, 0], (len(points), 1)), "VEC4"),
    }
    file.content["meshes"] = [{"primitives": [{"attributes": attributes}]}]
    skin = {"joints": list(range(count)), "inverseBindMatrices": file.add(binds, "MAT4")}
    file.content["skins"] = [skin]
    file.content["scenes"][0]["nodes"].append(count)
    file.content["nodes"].append({"name": "Body", "mesh": 0, "skin": 0})
    listed = [{"bone": name, **entry} for name, entry in file.bones.items()]
    return file.write(path, *(("VRMC_vrm", file.bones) if version else ("VRM", listed)))
