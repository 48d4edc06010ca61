"""Any other rig: its constraints say which bones work it. Without any, each bone is its own."""

from typing import Any

from bpy.types import Object

from .layout import AIMS, COPIES, RigLayout, ik_chain, is_local, own_constraints, uses_all_axes

_MECHANISM = ("DEF-", "ORG-", "MCH-", "DEF_", "ORG_", "MCH_")


def layout(armature: Object) -> RigLayout:
    bones: Any = armature.pose.bones
    doubles = _doubles(bones)
    apparatus = {*doubles, *_handles(bones, doubles)}
    body = {
        bone.name: _parent(bone, apparatus, doubles) for bone in bones if bone.name not in apparatus
    }
    for bone, ik in ((b, ik) for b in bones for ik in own_constraints(b, "IK") if ik.use_tail):
        if (foot := _worn(bones[ik.subtarget])) and foot.name in body:
            body[foot.name] = doubles.get(bone.name, bone.name)
    turned_by_ik = {
        link.name for b in bones for c in own_constraints(b, "IK") for link in ik_chain(b, c)
    }
    controls = {
        bone.name
        for bone in bones
        if not _is_overruled(bone)
        and not (
            bone.name.upper().startswith(_MECHANISM)
            and (bone.name in apparatus or bone.name in turned_by_ik or _copied(bone))
        )
    }
    rig = RigLayout(body, controls)
    for name in body:
        carrier = bones[name].parent
        is_worked_from_above = carrier and doubles.get(carrier.name) == name
        rig.link(carrier.name if is_worked_from_above else name, name)
    follow_constraints(rig, armature)
    return rig


def _copied(bone: Any) -> list[Any]:
    """The bones on its own joint whose rotation it can take."""
    copies = (c for c in own_constraints(bone, *COPIES) if not is_local(c) or not _rides(bone, c))
    others = (bone.id_data.pose.bones[copy.subtarget] for copy in copies)
    return [
        other for other in others if _gap(other, bone.bone.head_local) < 0.02 * bone.bone.length
    ]


def _rides(bone: Any, copy: Any) -> bool:
    """Whether it takes a share of a relative's local rotation, as twist bones and fingers do."""
    other = bone.id_data.pose.bones[copy.subtarget]
    return other.bone.use_deform or other in bone.parent_recursive


def _gap(bone: Any, point: Any) -> float:
    return (bone.bone.head_local - point).length


def _is_overruled(bone: Any) -> bool:
    """Whether it always takes another bone's rotation. A switch or a share leaves it its own."""
    drivers = bone.id_data.animation_data.drivers if bone.id_data.animation_data else []
    driven = {driver.data_path for driver in drivers}
    return any(
        copy.enabled
        and copy.influence > 0.99
        and copy.mix_mode == "REPLACE"
        and uses_all_axes(copy)
        and copy.path_from_id("influence") not in driven
        for copy in own_constraints(bone, *COPIES)
    )


def _doubles(bones: Any) -> dict[str, str]:
    """Bones that stand in for another, such as an FK or IK chain, and the bone that it is."""
    copiers = {other.name: bone for bone in bones for other in _copied(bone)}
    # A twist bone, say, that copies the limb which it lies on is no reason to set the limb aside.
    copiers = {
        name: copier
        for name, copier in copiers.items()
        if not bones[name].bone.use_deform or _takes_all(copier, name)
    }
    for bone in bones:  # a deforming bone may simply hang from its control
        above = bone.parent
        is_named = bone.name.upper().startswith("DEF") and above and not above.bone.use_deform
        if is_named and _gap(above, bone.bone.head_local) < 1e-5:
            copiers.setdefault(above.name, bone)
    doubles = {}
    for name, copier in copiers.items():
        seen = [name, copier.name]
        while seen[-1] in copiers and seen[-1] not in seen[:-1]:
            seen.append(copiers[seen[-1]].name)
        doubles[name] = seen[-1]
    return doubles


def _takes_all(copier: Any, name: str) -> bool:
    other = copier.id_data.pose.bones[name]
    is_as_long = (other.bone.tail_local - copier.bone.tail_local).length < 0.02 * other.bone.length
    is_target = any(
        c.subtarget == name for b in copier.parent_recursive for c in own_constraints(b, "IK")
    )
    return (
        copier.bone.use_deform
        and (is_as_long or is_target)
        and other not in copier.parent_recursive
    )


def _handles(bones: Any, doubles: dict[str, str]) -> set[str]:
    """IK targets and poles. A target that is the foot itself belongs to the body."""
    found = set()
    for bone in bones:
        for ik in own_constraints(bone, "IK"):
            last = (ik_chain(bone, ik) or [bone])[-1].name
            last, target = bones[doubles.get(last, last)], bones[ik.subtarget]
            has_foot = any(child.bone.use_deform for child in last.children) or _worn(target)
            is_flesh = any(b.bone.use_deform for b in (target, *target.children_recursive))
            found |= {target.name} if has_foot or not is_flesh else set()
            found |= {ik.pole_subtarget} if ik.pole_target == bone.id_data else set()
        for aim in own_constraints(bone, *AIMS):
            found |= set() if bones[aim.subtarget].bone.use_deform else {aim.subtarget}
    rollers = {above.name for name in found & set(bones.keys()) for above in _roll(bones[name])}
    return found | rollers


def _worn(target: Any) -> Any:
    """The foot or hand that hangs from an IK target, on its very joint, and not from its limb."""
    near = (c for c in target.children if _gap(c, target.bone.head_local) < 0.02 * c.bone.length)
    return next((child for child in near if child.bone.use_deform), None)


def _roll(target: Any) -> list[Any]:
    """The controls between an IK target and the rig: a reverse foot's heel and ball, say."""
    above, bones = [], target.id_data.pose.bones
    iks = [(bone, ik) for bone in bones for ik in own_constraints(bone, "IK")]
    others = {ik.subtarget for bone, ik in iks if len(ik_chain(bone, ik)) > 1} - {target.name}
    for bone in target.parent_recursive:
        family = [bone, *bone.children_recursive]
        reach = max(_gap(each, target.bone.head_local) for each in family)
        is_flesh = sum(each.bone.use_deform for each in (bone, *bone.parent_recursive)) > 3
        if is_flesh or any(each.name in others for each in family):
            break  # such as the other hand, in a two-handed grip
        if reach > 0.25 * _size(bone.id_data):
            break
        above.append(bone)
    return above


def _size(armature: Any) -> float:
    return max(bone.head_local.length for bone in armature.data.bones)


def _parent(bone: Any, apparatus: set[str], doubles: dict[str, str]) -> str | None:
    """A bone that hangs loose takes the parent of the control that it follows."""
    bones = bone.id_data.pose.bones
    stand_ins = [bones[name] for name, double in doubles.items() if double == bone.name]
    found = []
    for start in (bone, *stand_ins):
        above = (doubles.get(each.name, each.name) for each in start.parent_recursive)
        found += [name for name in above if name != bone.name and name not in apparatus][:1]
    found = [name for name in found if bone not in bones[name].parent_recursive]
    return next(
        (name for name in found if bones[name].bone.use_deform), found[0] if found else None
    )


def follow_constraints(rig: RigLayout, armature: Object) -> None:
    """Link whichever controls the body's constraints lead to."""
    bones: Any = armature.pose.bones
    leaders = {name: name for name in rig.body}
    todo = list(rig.body)
    for name in todo:
        above = bones[name].parent
        is_double = above and _gap(above, bones[name].bone.head_local) < 1e-5 and _copied(above)
        for other in _copied(bones[name]) + [above] * bool(is_double):
            if other.name not in leaders:
                leaders[other.name] = leaders[name]
                todo.append(other.name)
    for name in todo:
        for ik in own_constraints(bones[name], "IK"):
            _follow_ik(rig, bones, ik, [leaders.get(b.name, "") for b in ik_chain(bones[name], ik)])
    for name in todo[len(rig.body) :]:
        _link_nearest_control(rig, bones[name], leaders[name])
    for name in todo:
        for aim in own_constraints(bones[name], *AIMS, "COPY_LOCATION"):
            if aim.subtarget not in leaders and not is_local(aim):
                point, bone = bones[aim.subtarget].bone.head_local, bones[name].bone
                if min((end - point).length for end in (bone.head_local, bone.tail_local)) < 1e-4:
                    rig.link(aim.subtarget, leaders[name], rotates=False)


def _follow_ik(rig: RigLayout, bones: Any, ik: Any, chain: list[str]) -> None:
    if not chain or not all(chain):
        return
    target = bones[ik.subtarget]
    ends = [c for c in rig.children(chain[-1]) if _gap(bones[c], target.bone.head_local) < 1e-3]
    end = max(ends, key=lambda c: len(rig.children(c)), default=chain[-1])
    if target.name not in rig.body:
        controls = [bone for bone in (target, *_roll(target)) if bone.name in rig.controls]
        rig.link(controls[-1].name if controls else "", end)
        rig.controls -= {target.name} if len(controls) > 1 else set()
    if ik.pole_target == target.id_data:
        rig.link(ik.pole_subtarget, chain[0], chain[-1])
    if len(chain) == 2:
        rig.hinges.add((chain[0], chain[1]))


def _link_nearest_control(rig: RigLayout, double: Any, leader: str) -> None:
    if double.name in rig.controls:
        rig.link(double.name, leader)
    elif double.parent and not double.constraints and not double.bone.use_connect:
        is_free = double.parent.name not in rig.body and len(double.parent.children) == 1
        rig.link(double.parent.name if is_free else "", leader)
