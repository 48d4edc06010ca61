"""Corrections: a character's own, those for one source, and the contacts of each clip."""

from typing import Any

from bpy.types import Action, Context, Object

from ..errors import SataError
from ..scene.keyed_settings import remove_item
from ..scene.stored import provenance
from ..scene.stored.bone_annotations import check_editable
from ..scene.stored.profile import chain_named, corrections_of
from ..scene.stored.record import Record, playing_record, playing_result, record_of
from . import lazy
from .base import QuickOperator
from .pairs import find_pair
from .preview_handlers import previews
from .settings import active_rig, scene_settings, stamp_version


def corrected_rig(context: Context) -> Any:
    """The active armature or, while a pin's object is being moved, the previewed one."""
    return active_rig(context) or (previews[0].armature.get() if previews else None)


def source_of(context: Context, target: Any, result: Action | None = None) -> Any:
    """Of a result on the target; by default, of the one that it plays. A file's clip has none."""
    result = result or playing_result(target)
    if not (record := record_of(result)) or record.file:
        return None
    return provenance.source_of(result, target, scene_settings(context).source)


def result_in_view(context: Context, target: Any) -> tuple[Record | None, Any]:
    """The record and the source of its preview, or else of the result that it plays."""
    if previews and target and previews[0].armature.get() == target:
        record = previews[0].record
        return record, (record and not record.file and scene_settings(context).source) or None
    return playing_record(target), source_of(context, target)


def _pair_of(context: Context, target: Any, record: Record | None, source: Any) -> Any:
    is_listed = record and record.clip
    return (
        find_pair(scene_settings(context), source, record.source_digest, target)
        if is_listed
        else None
    )


def on_show(context: Context) -> tuple[Any, Any]:
    """The pair and the clip of the result on the active armature. Either may be None."""
    record, source = result_in_view(context, target := corrected_rig(context))
    pair = _pair_of(context, target, record, source)
    return pair, pair and record and pair.clips.get(record.clip)


def _list_chains(chains: Any, labels: list[str]) -> None:
    """One that the rig no longer has stays for as long as it is corrected."""
    kept = {*labels, *(each.chain for each in corrections_of(chains))}
    for index in reversed(range(len(chains))):
        if chains[index].name not in kept:
            remove_item(chains, index)
    for label in labels:
        chain_named(chains, label)


def refresh_for(context: Context, target: Object | None, result: Action | None) -> None:
    """List a new result's chains and contacts, where its pair has corrections."""
    record = record_of(result)
    if record and (pair := _pair_of(context, target, record, source_of(context, target, result))):
        _refresh(pair, record)


def _refresh(pair: Any, record: Record) -> None:
    pair.source_chains = "\n".join(record.source_chains)
    _list_chains(pair.chains, record.target_chains)
    clip = pair.clips.get(record.clip) or pair.clips.add()
    clip.name, clip.legs = record.clip, "\n".join(record.contacts)
    _list_chains(clip.chains, record.target_chains)
    if not clip.is_edited:
        clip.contacts.clear()
        spans = ((*span, leg) for leg, spans in record.contacts.items() for span in spans)
        for start, end, leg in sorted(spans):
            contact = clip.contacts.add()
            contact.leg, contact.start, contact.end = leg, start, end
        clip.is_edited = False


def check_correctable(context: Context) -> None:
    if not (target := corrected_rig(context)):
        raise SataError("Select an armature.")
    check_editable(target)


class SATA_OT_correct(QuickOperator):
    bl_idname = "sata.correct"
    bl_label = "Correct"
    bl_description = (
        "List the character's chains for editing, and the contacts and the floor of the result "
        "that it plays"
    )
    check_context = staticmethod(check_correctable)

    def run(self, context: Context) -> None:
        settings, target = scene_settings(context), corrected_rig(context)
        record, source = result_in_view(context, target)
        if not (labels := record.target_chains if record else []):
            labels = lazy.analysis_of(settings.id_data, target).rig.body.labels
        _list_chains(target.sata_profile.chains, labels)
        if record and record.clip:
            if not (pair := on_show(context)[0]):
                pair = settings.pairs.add()
                pair.source, pair.target = source, target
                pair.source_digest = record.source_digest
                stamp_version(settings)
            _refresh(pair, record)


def check_listed(context: Context) -> None:
    if not on_show(context)[1]:
        raise SataError("Retarget or preview a clip on this armature, and click Correct.")


class EditsClip(QuickOperator):
    check_context = staticmethod(check_listed)


class SATA_OT_corrections_clear(QuickOperator):
    bl_idname = "sata.corrections_clear"
    bl_label = "Forget corrections"
    bl_description = (
        "Remove all corrections of this character, for every source. Results stay as they are"
    )
    check_context = staticmethod(check_correctable)

    def run(self, context: Context) -> None:
        pairs, target = scene_settings(context).pairs, corrected_rig(context)
        target.sata_profile.chains.clear()
        for index in reversed([i for i, pair in enumerate(pairs) if pair.target == target]):
            remove_item(pairs, index)


class SATA_OT_contact_add(EditsClip):
    bl_idname = "sata.contact_add"
    bl_label = "Add contact"
    bl_description = "Plant a foot from the current frame on"

    def run(self, context: Context) -> None:
        clip, frame = on_show(context)[1], context.scene.frame_current
        is_listed = clip.active < len(clip.contacts)
        leg = clip.contacts[clip.active].leg if is_listed else clip.legs.partition("\n")[0]
        contact = clip.contacts.add()
        contact.leg, contact.start, contact.end = leg, frame, frame + 10
        clip.active = len(clip.contacts) - 1


class SATA_OT_contact_remove(EditsClip):
    bl_idname = "sata.contact_remove"
    bl_label = "Remove contact"
    bl_description = "Let the foot move freely in the highlighted range"

    def run(self, context: Context) -> None:
        clip = on_show(context)[1]
        clip.contacts.remove(clip.active)
        clip.active, clip.is_edited = max(min(clip.active, len(clip.contacts) - 1), 0), True


class SATA_OT_contacts_reset(EditsClip):
    bl_idname = "sata.contacts_reset"
    bl_label = "Detect contacts again"
    bl_description = "Drop your edits. The next update detects this clip's contacts anew"

    def run(self, context: Context) -> None:
        clip = on_show(context)[1]
        clip.contacts.clear()
        clip.is_edited = False
