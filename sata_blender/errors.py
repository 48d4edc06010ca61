"""The one exception that users are meant to read."""


class SataError(Exception):
    """A problem that the user can mend, stated in one plain sentence."""


class JobLostError(SataError):
    """The worker, or something that a job needs, has gone. A batch does not carry on after it."""


class ChoiceNeededError(SataError):
    """A file holds several armatures or clips, and none was named."""

    def __init__(self, problem: str, argument: str) -> None:
        super().__init__(f"{problem}: choose one with {argument}.")
        self.problem, self.argument = problem, argument


def sentence(error: Exception) -> str:
    """What to tell the user about an error, of ours or of the file system."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'}: {error.strerror}."
    return str(error)
