"""All access to Blender's data, and the client of the worker. Never torch."""
