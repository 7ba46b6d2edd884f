"""Errors that users can act on. Each message is one line: the file, the cause, what to do."""

from collections.abc import Iterator
from contextlib import contextmanager


class FacegraftError(Exception):
    """Something that the user can put right."""


class InputError(FacegraftError):
    """An input is missing, damaged, ambiguous or past a limit."""


class NoFaceError(InputError):
    """The picture does not hold the face that was asked for."""


class OutputError(FacegraftError):
    """An output cannot, or must not, be written."""


class ModelError(FacegraftError):
    """A model file cannot be fetched or is of the wrong kind."""


class MissingExtraError(FacegraftError):
    """A feature needs packages that are not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)

    def __str__(self) -> str:
        feature, extra = self.args
        return f'{feature} needs the "{extra}" extra: pip install ".[{extra}]" in the checkout'


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Put the file's name before an `InputError` from code that sees only its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
