"""The Blender without a window that reads and writes files, for the API and the panel."""
