"""The errors that a user can cause and cure. Each message is one line, and is shown without a traceback."""


class CbirError(Exception):
    """Names a cause and its cure."""


class PictureError(CbirError):
    """The bytes are not a picture that can be read. Reading them again would not help."""
