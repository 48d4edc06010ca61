"""Learns how creatures act: what a blow looks like, and a prior on the latents of each event."""
