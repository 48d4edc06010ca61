"""The SATA autoencoder and its tokens: the model, its weights, and running it on a device."""
