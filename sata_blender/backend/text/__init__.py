"""Free text: the frozen T5, and the small classifier that says which role a sentence means."""
