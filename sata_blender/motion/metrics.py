"""How good a motion is."""

BODY_CM = 170.0
