"""The error for faults in what the user gave us."""


class InputError(ValueError):
    """Bad input. The message is complete, so the command line prints it alone."""
