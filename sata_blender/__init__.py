"""SATA for Blender: moves an animation from any armature to any other."""


def register() -> None:
    from . import ui  # noqa: PLC0415 - the package must import without bpy

    ui.register()


def unregister() -> None:
    from . import ui  # noqa: PLC0415

    ui.unregister()
