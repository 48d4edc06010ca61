"""Keeps what is known of a rig or a clip between clicks, by what it holds."""

import hashlib
import json
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import numpy as np

from ...motion.body.rig import Rig
from ...motion.core.clip import Clip
from ...wire import Message

_Value = TypeVar("_Value")
_memos: list["Memo[Any]"] = []


class Memo(Generic[_Value]):
    """The last few values. They are shared, so none may be changed."""

    def __init__(self, size: int) -> None:
        self._size, self._values = size, OrderedDict[Hashable, _Value]()
        _memos.append(self)

    def get(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        value = self._values[key] = self._values.pop(key) if key in self._values else make()
        while len(self._values) > self._size:
            self._values.popitem(last=False)
        return value


def forget_all() -> None:
    for memo in _memos:
        memo._values.clear()


def digest(*parts: Any) -> bytes:
    """Of arrays, clips, and whatever JSON holds."""
    whole = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        if isinstance(part, Clip):
            (message := Message("")).put_clip("", part)
            whole.update(digest(message.fields, *message.arrays.values()))
        elif isinstance(part, np.ndarray):
            whole.update(f"{part.shape}{part.dtype}".encode())
            whole.update(np.ascontiguousarray(part).data)
        else:
            whole.update(json.dumps(part).encode())
    return whole.digest()


_rigs = Memo[Rig](8)


def rig_of(clip: Clip) -> Rig:
    return _rigs.get(digest(clip), lambda: Rig.of(clip))
