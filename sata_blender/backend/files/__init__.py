"""Any format in and out. BVH is read and written in this process, and the others by a Blender."""
