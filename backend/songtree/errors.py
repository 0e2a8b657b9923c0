"""The error that users see."""


class InputError(ValueError):
    """Something is wrong with what the user gave us.

    The message is shown as it stands, so it names the file, the row and the cause in plain words.
    """
