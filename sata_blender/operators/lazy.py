"""What operators and panels need of the layers that use numpy, imported when it is first used.

Blender enables the add-on at every start, and those imports would take most of that time.
"""

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .lazy_imports import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name.startswith("__"):  # the import system asks for these
            raise AttributeError(name)

        return getattr(lazy_imports, name)


def is_loaded() -> bool:
    return f"{__package__}.lazy_imports" in sys.modules
