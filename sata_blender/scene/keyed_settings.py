"""Settings in a scene that an animator may key, such as Mix or a clip's corrections."""

from typing import Any

from . import compat


def curve_of(group: Any, name: str) -> Any:
    """That plays on a property of a group in a scene, or None."""
    curves = compat.playing_curves(group.id_data)
    path = group.path_from_id(name) if curves else ""
    return next((c for c in curves if c.data_path == path and not (c.mute or c.is_empty)), None)


def values_over(group: Any, name: str, frames: range, *, as_dragged: bool = False) -> list[float]:
    """With `as_dragged`, a keyed slider that is off its keys takes the whole curve along."""
    if not (curve := curve_of(group, name)):
        return [getattr(group, name)] * len(frames)
    drag = getattr(group, name) - curve.evaluate(group.id_data.frame_current_final)
    return [curve.evaluate(frame) + drag * (as_dragged and abs(drag) > 1e-4) for frame in frames]


def remove_item(items: Any, index: int) -> None:
    """With its keys. A curve finds an item by its place, so those of later items move up."""
    owner, places = items.id_data, [item.path_from_id() + "." for item in items[index:]]
    for curve in compat.playing_curves(owner):
        if curve.data_path.startswith(places[0]):
            compat.remove_playing_curve(owner, curve)
    items.remove(index)
    for old, item in zip(places[1:], items[index:], strict=True):
        for curve in compat.playing_curves(owner):
            if curve.data_path.startswith(old):
                curve.data_path = item.path_from_id() + curve.data_path[len(old) - 1 :]
