"""What operators and panels need of the layers that use numpy, imported when it is first used.

Blender enables the add-on at every start, and those imports would take most of that time.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

_IMPORTS = f"{__package__}.lazy_imports"

if TYPE_CHECKING:
    from .lazy_imports import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name.startswith("__"):  # the import system asks for these
            raise AttributeError(name)
        return getattr(importlib.import_module(_IMPORTS), name)


def is_loaded() -> bool:
    return _IMPORTS in sys.modules
