"""The error and the warning for faults in what the user gave us."""


class InputError(ValueError):
    """Bad input. The message is complete, so the command line prints it alone."""


class InputWarning(UserWarning):
    """Input that can be fitted, but may not be what the user meant."""
