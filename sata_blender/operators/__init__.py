"""Operators gather what the user chose, call `scene`, and report."""
