"""The errors that a user can cause and cure. Each message is one line, and is shown without a traceback."""

from cbir_core.text import printable


class CbirError(Exception):
    """Names a cause and its cure."""

    def __str__(self) -> str:
        return printable(super().__str__())


class PictureError(CbirError):
    """The bytes are not a picture that can be read. Reading them again would not help."""
