"""The stage that trains the encoder and the decoder."""
