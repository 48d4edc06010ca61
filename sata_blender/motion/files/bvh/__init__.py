"""BVH files."""

from .file import Bvh, from_clip
from .parser import read
from .writer import write

__all__ = ["Bvh", "from_clip", "read", "write"]
