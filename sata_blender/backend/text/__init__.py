"""Free text: the frozen T5, and the small reader that says which role a sentence means."""
