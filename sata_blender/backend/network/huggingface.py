"""Files from a Hugging Face repository, which are fetched once into its usual cache."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import constants, errors, snapshot_download
from tqdm import tqdm

from ...errors import SataError


def cached(repository: str, patterns: list[str]) -> Path | None:
    """Its folder, if a file for each pattern is there."""
    try:
        folder = Path(snapshot_download(repository, allow_patterns=patterns, local_files_only=True))
    except errors.LocalEntryNotFoundError:
        return None
    return folder if all(any(folder.glob(pattern)) for pattern in patterns) else None


def download(repository: str, patterns: list[str], progress: Callable[[float], None]) -> Path:
    """`progress` may raise, which ends the download."""

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            """tqdm holds its lock here, and does not let go of it after an exception."""

        def update(self, n: float = 1) -> None:
            super().update(n)
            if self.unit == "B" and self.total:
                progress(min(self.n / self.total, 1.0))

    constants.HF_HUB_DISABLE_XET = True  # its downloads cannot be ended from a callback
    try:
        return Path(snapshot_download(repository, allow_patterns=patterns, tqdm_class=Bar))
    except (OSError, httpx2.HTTPError) as error:
        raise SataError(
            f"{repository} could not be downloaded ({type(error).__name__}): check its name, the "
            "connection and the free disk space, or name a folder in SATA's preferences."
        ) from error
