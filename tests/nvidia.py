"""A stand-in for the NVIDIA driver's tool, on any system."""

import os


def posing_as(folder, name="NVIDIA Test Card", driver="590.1", capability="8.6"):
    """Returns a PATH on which it is found. An old driver knows no capability, and fails."""
    if os.name == "nt":
        answer = f"echo {capability}" if capability else "exit /b 2"
        # cmd splits its arguments at each = too.
        script = f'@if "%2"=="compute_cap" (@{answer}) else (@echo {name}, {driver})\n'
        (folder / "nvidia-smi.bat").write_text(script)
    else:
        answer = f"echo {capability}" if capability else "exit 2"
        script = (
            f'#!/bin/sh\ncase $1 in *compute_cap) {answer};; *) echo "{name}, {driver}";; esac\n'
        )
        (folder / "nvidia-smi").write_text(script)
        (folder / "nvidia-smi").chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
