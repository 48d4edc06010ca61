"""Adding and removing the pins of the clip on show."""

from bpy.types import Context

from ..errors import SataError
from .corrections import EditsClip, corrected_rig, on_show

_FRAMES = 20


def pinnable(context: Context) -> list[str]:
    labels = corrected_rig(context).sata_profile.chains.keys()
    return [label for label in labels if label == "head" or " " in label]


class SATA_OT_pin_add(EditsClip):
    bl_idname = "sata.pin_add"
    bl_label = "Add pin"
    bl_description = "Hold a hand, a foot or the head in its place, from the current frame on"

    def run(self, context: Context) -> None:
        if not (labels := pinnable(context)):
            raise SataError("This body has no limb or head to pin.")
        clip, frame = on_show(context)[1], context.scene.frame_current
        pin = clip.pins.add()
        pin.chain = next((label for label in labels if "arm" in label), labels[0])
        pin.start, pin.end, clip.active_pin = frame, frame + _FRAMES, len(clip.pins) - 1


class SATA_OT_pin_remove(EditsClip):
    bl_idname = "sata.pin_remove"
    bl_label = "Remove pin"
    bl_description = "Remove the highlighted pin"

    def run(self, context: Context) -> None:
        clip = on_show(context)[1]
        clip.pins.remove(clip.active_pin)
        clip.active_pin = max(min(clip.active_pin, len(clip.pins) - 1), 0)
