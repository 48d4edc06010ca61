"""Where the files that ship with the package lie."""

from pathlib import Path

PACKAGE = Path(__file__).parent
WEIGHTS = PACKAGE / "weights"
WHEELS = PACKAGE / "wheels"
CUDA_PINS = WHEELS / "cuda.json"
