"""Files for the command line. BVH is read and written here, and other formats by a Blender."""
