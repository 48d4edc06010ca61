"""Transfer by what a motion does: read its events, and answer each in the way of the target."""
