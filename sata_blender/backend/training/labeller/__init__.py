"""Training the labeller, which tells the bones of a rig apart."""
