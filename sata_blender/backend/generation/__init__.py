"""Text to motion: a prompt becomes tokens, latents, and then a clip to retarget like any other."""
