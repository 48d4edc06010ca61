"""The files that need neither Blender nor torch: BVH, presets and the corpus."""
