"""The stage that trains text to motion on those tokens."""
