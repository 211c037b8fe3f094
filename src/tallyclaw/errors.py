"""Failures that someone can act on. Each message is one line that names its cause."""


class TallyclawError(Exception):
    """The base of every expected failure.

    A message may quote a cell. `without_values` says the same with no cell in it, for a model that may see none;
    where it is missing, such a model learns only that the call failed.
    """

    def __init__(self, message: str, *, without_values: str | None = None) -> None:
        super().__init__(message)
        self.without_values = without_values


class UsageError(TallyclawError):
    """The request itself is wrong. The message repeats only what the caller gave, so any model may read it."""

    def __init__(self, message: str) -> None:
        super().__init__(message, without_values=message)


class NotFound(UsageError):
    """What the request names is not there."""


class Conflict(UsageError):
    """The request comes too late, or too early, for the state that something is in."""


class SettingsError(TallyclawError):
    """A setting has a value that cannot be used."""


class StoreError(TallyclawError):
    """The home folder, or a file asked for, cannot be read or written."""


class SourceError(TallyclawError):
    """A file cannot be read as tables."""


class QueryError(TallyclawError):
    """A query was refused, failed or ran past a limit."""


class SandboxError(TallyclawError):
    """Code cannot be run, or was ended."""

    def __init__(self, message: str) -> None:
        super().__init__(message, without_values=message)


class ModelError(TallyclawError):
    """No model gave a usable reply."""


def first_of(failure: BaseException) -> BaseException:
    """A task group wraps what went wrong, sometimes more than once."""
    return first_of(failure.exceptions[0]) if isinstance(failure, BaseExceptionGroup) else failure
