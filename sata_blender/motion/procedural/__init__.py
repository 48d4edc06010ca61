"""Creatures and gaits made from numbers, for training, the demo and the tests."""
