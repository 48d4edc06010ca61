"""Clips to train on: reading, augmenting and encoding them."""
