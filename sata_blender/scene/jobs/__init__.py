"""One click's work, and Blender's end of the worker."""
