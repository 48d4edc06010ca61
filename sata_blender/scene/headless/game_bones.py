"""The skeleton that an engine gets: the deforming bones and the sockets, under one root."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...motion.body.rig import Rig
from ...motion.core.arrays import Floats
from ...motion.core.clip_titles import unique
from ...motion.retarget.polish.props import is_socket
from ..followers import leading_bones
from ..rigs.layout import RigLayout
from ..skin import holding_bone

_MECHANISM = ("MCH-", "ORG-", "VIS_")
_ON_THE_FLOOR = 0.05  # in body sizes: a root that rests higher is no root to an engine
_UNREAL_IK = "ik_"  # its mannequin's IK bones are part of the skeleton


@dataclass(frozen=True, eq=False)
class GameBone:
    name: str
    parent: str  # "" for the root
    leader: str  # the deformer's bone that it moves with, or "" for the root's motion
    rest: Floats | None  # [4, 4] in the world; None for a root that the rig lacks
    length: float


class GameBones:
    """`deformer` is the armature that the meshes follow: the rig itself, or one that it works."""

    def __init__(self, armature: Any, layout: RigLayout, rig: Rig, parts: set[Any]) -> None:
        skinned = {m.object for part in parts for m in part.modifiers if m.type == "ARMATURE"}
        followers = [each for each in skinned - {armature, None} if leading_bones(each, armature)]
        self.deformer = max(followers, key=lambda each: len(each.data.bones), default=armature)
        self._armature, self._layout, self._parts = armature, layout, parts
        self._leaders = leading_bones(self.deformer, armature) if followers else {}
        self.rig_root = rig.skeleton.names[rig.roots[0]] if rig.free_roots else ""
        own = self.deformer.data.bones
        tops = (bone.name for bone in own if not (followers and bone.parent))
        is_low = rig.root_point[2] - rig.floor_point[2] < _ON_THE_FLOOR * rig.scale
        root = next((n for n in tops if is_low and self._leaders.get(n, n) == self.rig_root), "")
        self.root = root or unique([*own.keys(), "root"])[-1]
        self._kept = self._wanted(rig) | {self.root}
        self.bones = {self.root: self._game_bone(root) if root else _added_root(self.root, rig)}
        for bone in (each for each in own if each.name in self._kept):
            self._add(bone.name)

    def bone_for(self, owner: Any, name: str) -> str:
        """The bone that stands for one of any armature. A garment's own is added to the body."""
        if owner == self.deformer:
            return name if name in self.bones else self.root
        bone, plain = owner.data.bones[name], {n.rpartition(":")[2]: n for n in self.bones}
        led = {leader: own for own, leader in self._leaders.items() if own in self.bones}
        if twin := (owner == self._armature and led.get(name)) or plain.get(
            name.rpartition(":")[2]
        ):
            return str(twin)
        parent = self.bone_for(owner, bone.parent.name) if bone.parent else self.root
        return self.attach(name, parent, owner.matrix_world @ bone.matrix_local)

    def attach(self, name: str, parent: str, matrix: Any) -> str:
        """A bone that only rides on its parent."""
        name, holder = unique([*self.bones, name])[-1], self.bones[parent]
        self.bones[name] = GameBone(name, parent, holder.leader, np.array(matrix), holder.length)
        return name

    def _wanted(self, rig: Rig) -> set[str]:
        own, layout = self.deformer.data.bones, self._layout
        kept = {holding_bone(part, self.deformer) for part in self._parts} & set(own.keys())
        weighted = set(self._weighted()) & {bone.name for bone in own if bone.use_deform}
        roles = dict(zip(rig.skeleton.names, rig.anatomy.roles, strict=True))
        for bone in (each for each in own if not each.name.startswith(_MECHANISM)):
            is_body = (
                not weighted and bone.name in layout.body and roles[bone.name].chain != "helper"
            )
            is_trusted = (
                layout.is_whole_body or self._leaders
            )  # its Deform ticks are kept with care
            is_extra = is_socket(bone.name) or bone.name.startswith(_UNREAL_IK)
            if is_extra or (bone.use_deform and (is_body or is_trusted)):
                kept.add(bone.name)
        kept |= weighted
        if not any(bone.constraints for bone in self._armature.pose.bones):
            kept |= {above.name for name in kept for above in own[name].parent_recursive}
        return kept

    def _weighted(self) -> Iterator[str]:
        for part in (each for each in self._parts if each.type == "MESH"):
            if any(getattr(m, "object", None) == self.deformer for m in part.modifiers):
                used = {m.group for vertex in part.data.vertices for m in vertex.groups if m.weight}
                yield from (group.name for group in part.vertex_groups if group.index in used)

    def _add(self, name: str, below: tuple[str, ...] = ()) -> None:
        """Parents first. A parent that would close a circle is passed over."""
        if name not in self.bones:
            above = (each for each in self._above(name) if each not in (name, *below))
            self._add(parent := next(above, self.root), (name, *below))
            self.bones[name] = self._game_bone(name, parent)

    def _above(self, name: str) -> Iterator[str]:
        """The nearest first. Where it hangs on a mechanism, the body says whose it is."""
        layout, bone = self._layout, self.deformer.data.bones[name]
        if bone.parent and bone.parent.name in self._kept:
            yield bone.parent.name
        meant = layout.body_bone(self._leaders.get(name, name))
        lineage = [above.name for above in bone.parent_recursive] if not meant else []
        while meant := meant and layout.body[meant]:
            lineage.append(meant)
        for above in lineage:
            body = layout.body_bone(above)
            twins = [n for n in self._kept if body and layout.body_bone(n) == body]
            yield from [above] if above in self._kept else sorted(twins, key=_deforming_first)

    def _game_bone(self, name: str, parent: str = "") -> GameBone:
        bone, to_world = self.deformer.data.bones[name], self.deformer.matrix_world
        rest, length = np.array(to_world @ bone.matrix_local), bone.length * to_world.median_scale
        return GameBone(name, parent, name if parent else "", rest, length)


def _deforming_first(name: str) -> tuple[bool, str]:
    return not name.startswith("DEF-"), name


def _added_root(name: str, rig: Rig) -> GameBone:
    return GameBone(name, "", "", None, rig.scale / 5)
