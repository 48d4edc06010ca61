"""Feet on the ground: contacts, the floor, strides, and the travel that they imply."""
