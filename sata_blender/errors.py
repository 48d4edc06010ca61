"""The one exception that users are meant to read."""


class SataError(Exception):
    """A problem that the user can mend, stated in one plain sentence."""
