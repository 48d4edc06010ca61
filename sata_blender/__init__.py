"""SATA for Blender: moves an animation from any armature to any other."""


def register() -> None:
    from . import ui

    ui.register()


def unregister() -> None:
    from . import ui

    ui.unregister()
