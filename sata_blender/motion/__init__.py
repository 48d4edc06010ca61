"""Skeletons, clips and all that can be done to them with numpy alone."""
