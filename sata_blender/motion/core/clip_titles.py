"""A clip's own name, without what exporters and importers have added."""

import re

# What Mixamo, Maya, 3ds Max, MotionBuilder, Unreal, Unity and Blender call a clip that has no name.
_NAMELESS = re.compile(
    r"(mixamo\.com|(unreal )?take|(base|anim) ?(layer|animation)|layer|scene|animation|anim"
    r"|animstack|default take|(armature)?action)[ _.]?\d*",
    re.IGNORECASE,
)
_LAYER = re.compile(r":(base ?animation|base ?layer|layer ?\d*)$", re.IGNORECASE)
_NUMBER = re.compile(r"\.\d{3}$")


def clean_title(name: str, armature: str, fallback: str) -> str:
    """`root|walk:BaseAnimation` and `walk_root` give `walk`. A nameless clip gets `fallback`."""
    owners = {armature, _NUMBER.sub("", armature)}
    parts = [_LAYER.sub("", part) for part in name.split("|")]
    parts = parts[1:] or parts  # an FBX importer puts the object's name first
    named = [
        p for p in parts if p and p not in owners and not _NAMELESS.fullmatch(_NUMBER.sub("", p))
    ]
    title = named[-1] if named else ""
    for owner in owners if "|" not in name else ():
        title = title.removesuffix(f"_{owner}")
    return fallback if not title or _NAMELESS.fullmatch(title) else title


def unique(names: list[str]) -> list[str]:
    """Later twins are numbered, also where only their case differs, as file systems need."""
    taken, found = set[str](), []
    for name in names:
        own, number = name, 1
        while own.casefold() in taken:
            own = f"{name}_{(number := number + 1)}"
        taken.add(own.casefold())
        found.append(own)
    return found
