"""All that needs torch. It runs in the worker or on the command line, never in Blender."""
