"""Arrays, quaternions, clips, roles, annotations and options: what all else is made of."""
