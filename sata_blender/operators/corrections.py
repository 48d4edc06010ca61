"""The corrections that are kept for a pair of rigs, and the contacts of each of its clips."""

from typing import Any

from bpy.types import Action, Context, Object

from ..errors import SataError
from ..scene.stored import provenance
from ..scene.stored.record import playing_record, record_of
from .base import QuickOperator
from .settings import active_rig, find_pair, scene_settings


def source_of(context: Context, target: Any, result: Action | None = None) -> Any:
    """Of a result on the target; by default, of the one that it plays."""
    result = result or target.animation_data.action
    return provenance.source_of(result, target, scene_settings(context).source)


def on_show(context: Context) -> tuple[Any, Any]:
    """The pair and the clip of the result that the active armature plays. Either may be None."""
    target = active_rig(context)
    record = playing_record(target)
    pair = record and find_pair(scene_settings(context), source_of(context, target), target)
    return pair, pair and record and pair.clips.get(record.clip)


def refresh_pair(context: Context, target: Object | None, result: Action | None) -> None:
    """List a new result's chains and contacts, where its pair has corrections."""
    record = record_of(result)
    pair = record and find_pair(scene_settings(context), source_of(context, target, result), target)
    if not (record and record.clip and pair):
        return
    pair.source_chains = "\n".join(record.source_chains)
    for index in reversed(range(len(pair.chains))):
        if pair.chains[index].name not in record.target_chains and not pair.chains[index].is_set:
            pair.chains.remove(index)
    for label in (label for label in record.target_chains if label not in pair.chains):
        pair.chains.add().name = label
    clip = pair.clips.get(record.clip) or pair.clips.add()
    clip.name, clip.legs = record.clip, "\n".join(record.contacts)
    if not clip.is_edited:
        clip.contacts.clear()
        spans = ((*span, leg) for leg, spans in record.contacts.items() for span in spans)
        for start, end, leg in sorted(spans):
            contact = clip.contacts.add()
            contact.leg, contact.start, contact.end = leg, start, end
        clip.is_edited = False


def _check_correctable(context: Context) -> None:
    record = playing_record(target := active_rig(context))
    if not (record and record.clip and source_of(context, target)):
        raise SataError("Select an armature that plays a result, and choose its source.")


class SATA_OT_correct(QuickOperator):
    bl_idname = "sata.correct"
    bl_label = "Correct this result"
    bl_description = (
        "List the result's chains, contacts and floor for editing. They are saved for this pair "
        "of rigs, and apply to every later retarget between them"
    )
    check_context = staticmethod(_check_correctable)

    def run(self, context: Context) -> None:
        settings, target = scene_settings(context), active_rig(context)
        if target and playing_record(target):
            if not on_show(context)[0]:
                pair = settings.pairs.add()
                pair.source, pair.target = source_of(context, target), target
            refresh_pair(context, target, target.animation_data.action)


def _check_listed(context: Context) -> None:
    if not on_show(context)[1]:
        raise SataError("Click Correct this result first.")


class _EditsPair(QuickOperator):
    check_context = staticmethod(_check_listed)


class SATA_OT_corrections_clear(_EditsPair):
    bl_idname = "sata.corrections_clear"
    bl_label = "Forget corrections"
    bl_description = "Remove all corrections of this pair of rigs. Results stay as they are"

    def run(self, context: Context) -> None:
        pairs = scene_settings(context).pairs
        pairs.remove(list(pairs).index(on_show(context)[0]))


class SATA_OT_contact_add(_EditsPair):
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


class SATA_OT_contact_remove(_EditsPair):
    bl_idname = "sata.contact_remove"
    bl_label = "Remove contact"
    bl_description = "Let the foot move freely in the highlighted range"

    def run(self, context: Context) -> None:
        clip = on_show(context)[1]
        clip.contacts.remove(clip.active)
        clip.active, clip.is_edited = max(min(clip.active, len(clip.contacts) - 1), 0), True


class SATA_OT_contacts_reset(_EditsPair):
    bl_idname = "sata.contacts_reset"
    bl_label = "Detect contacts again"
    bl_description = "Drop your edits. The next update detects this clip's contacts anew"

    def run(self, context: Context) -> None:
        clip = on_show(context)[1]
        clip.contacts.clear()
        clip.is_edited = False
