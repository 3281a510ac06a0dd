from errno import ENOENT


class Error(Exception):
    """A file or a request that warptrace cannot serve. Its text is the cause, and then the fix."""

    cause: str = ""
    fix: str = ""  # empty if none is known


class MissingFileError(Error, FileNotFoundError):
    """There is no file of that name."""

    errno = ENOENT


class UnknownRangeError(Error, LookupError):
    """The trace has no range of that name. The fix lists some that it has."""


class MemoryLimitError(Error, MemoryError):
    """It would take more memory than the machine has, or than WARPTRACE_MEMORY_MIB allows."""


class TraceWarning(UserWarning):
    """Files were skipped, or a table lacks events that were dropped, cut off or not understood."""


def error_of(kind: str, cause: str, fix: str) -> Error:
    kinds = {
        "missing-file": MissingFileError,
        "unknown-range": UnknownRangeError,
        "memory": MemoryLimitError,
    }
    error = kinds.get(kind, Error)(f"{cause}. {fix}" if fix else cause)
    error.cause, error.fix = cause, fix
    return error
