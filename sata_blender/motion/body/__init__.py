"""A rig as a body in its neutral stance, and motion on that body."""
