"""From an armature and its actions to a skeleton and clips."""
