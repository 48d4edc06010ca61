"""From a clip to a rig's controls, and to keys."""
