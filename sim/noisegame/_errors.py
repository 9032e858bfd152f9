"""The one error and the one warning that users are meant to catch."""


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message gives the cause and the cure."""


class NoisegameWarning(UserWarning):
    """A result was produced, but needs a caveat: it is not certified, say, or lost digits."""
