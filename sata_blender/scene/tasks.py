"""Work as generators that hand control back to Blender often, and data that may go meanwhile."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from itertools import chain
from typing import Any, TypeVar

import bpy

from ..errors import JobLostError

_SLICE_SECONDS = 0.04
_Result = TypeVar("_Result")
_Item = TypeVar("_Item")
Progress = tuple[float, str]
Task = Generator[Progress, None, _Result]


class Handle:
    """Finds a data-block again after an undo has replaced it, or says that it has gone."""

    def __init__(self, block: Any, collection: str, *, is_in_a_scene: bool = True) -> None:
        self.name, self._uid, self._collection = block.name, block.session_uid, collection
        self._needs_a_scene = is_in_a_scene and collection == "objects"

    def __call__(self) -> Any:
        if (block := self.get()) is None:
            raise JobLostError(f"{self.name} was removed meanwhile, so nothing was changed.")
        return block

    def get(self) -> Any:
        block = self._find()
        # A deleted object lingers in the file while a setting still points at it.
        return None if block and self._needs_a_scene and not block.users_collection else block

    def remove(self) -> None:
        if block := self._find():
            getattr(bpy.data, self._collection).remove(block)

    def _find(self) -> Any:
        blocks = getattr(bpy.data, self._collection)
        candidates = chain(filter(None, [blocks.get(self.name)]), blocks)
        return next((block for block in candidates if block.session_uid == self._uid), None)


def staged(
    steps: Generator[Any, None, _Result],
    first: float,
    share: float,
    label: str | Callable[[float], str],
) -> Task[_Result]:
    """Report a part's share done as progress of the whole. None means that PyTorch is starting."""

    def progress(done: float | None) -> Progress:
        if done is None:
            return first, "Starting PyTorch"
        return first + share * done, label(done) if callable(label) else label

    return _mapped(steps, progress)


def scaled(
    steps: Generator[Any, None, _Result], first: float, share: float
) -> Generator[float | None, None, _Result]:
    return _mapped(steps, lambda done: None if done is None else first + share * done)


def _mapped(
    steps: Generator[Any, None, _Result], convert: Callable[[Any], Any]
) -> Generator[Any, None, _Result]:
    with closing(steps):
        while True:
            try:
                done = next(steps)
            except StopIteration as finished:
                result: _Result = finished.value
                return result
            yield convert(done)


def in_thread(work: Callable[[], _Result], done: float = 0.0) -> Generator[float, None, _Result]:
    """Long work that cannot pause, on a thread. It must not touch Blender's data."""
    thread = ThreadPoolExecutor(1)
    result = thread.submit(work)
    thread.shutdown(wait=False)
    while wait([result], timeout=_SLICE_SECONDS / 2).not_done:
        yield done
    return result.result()


def in_time_slices(items: Iterable[_Item]) -> Iterator[Iterator[_Item]]:
    """Each slice gives items until it is time for the caller to yield."""
    left = deque(items)

    def time_slice() -> Iterator[_Item]:
        end = time.perf_counter() + _SLICE_SECONDS
        while left and time.perf_counter() < end:
            yield left.popleft()

    while left:
        yield time_slice()


def finish(task: Generator[Any, None, _Result]) -> _Result:
    """Run a task to its end."""
    while True:
        try:
            next(task)
        except StopIteration as finished:
            result: _Result = finished.value
            return result
