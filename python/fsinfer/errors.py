"""The exceptions that fsinfer raises. A failed read or write is an ordinary `OSError`."""


class Error(Exception):
    """The base of them all."""


class DataError(Error, ValueError):
    """The examples, or another tool's machine, cannot be used.

    `file` and `line` say where, when one line is at fault.
    """

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.file = file
        self.line = line


class ModelError(Error, ValueError):
    """A model file is damaged, foreign or too new."""


class UsageError(Error, ValueError):
    """An option is unknown, out of range, or means nothing for this model."""


class LimitError(Error):
    """The job is past a stated limit."""


class StoppedError(Error, TimeoutError):
    """The time limit passed before there was any result."""


class NotFittedError(Error, ValueError, AttributeError):
    """An estimator was used before `fit`."""


class ExportWarning(UserWarning):
    """An exported machine differs from its model in some way that its user must know."""
