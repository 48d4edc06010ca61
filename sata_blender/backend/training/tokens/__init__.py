"""The stage that fits the tokens to a trained network."""
