"""Calls into libwarptrace, whose side of this is src/library/entry.cpp."""

from __future__ import annotations

import ctypes
import json
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Iterable
from ctypes import POINTER, c_bool, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warptrace._errors import TraceWarning, error_of
from warptrace._interruption import run_interruptibly

# In the order of the struct Interpreter.
INTERPRETER_FUNCTIONS = [
    "PyCapsule_New",
    "PyCapsule_GetPointer",
    "PyGILState_Ensure",
    "PyGILState_Release",
    "PyEval_SaveThread",
    "PyEval_RestoreThread",
    "PyOS_InterruptOccurred",
    "PyErr_SetInterrupt",
]


class SelectionOptions(ctypes.Structure):
    _fields_ = (
        ("start", c_char_p),
        ("end", c_char_p),
        ("range", c_char_p),
        ("step", c_char_p),
        ("ignores_steps", c_bool),
    )


# Each function's result, and then its arguments.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "attach": (None, POINTER(c_void_p)),
    "new_request": (c_void_p,),
    "interrupt": (None, c_void_p),
    "outcome": (c_char_p, c_void_p),
    "answer": (c_char_p, c_void_p),
    "free_request": (None, c_void_p),
    "free_trace": (None, c_void_p),
    "free_table": (None, c_void_p),
    "open": (c_void_p, c_void_p, POINTER(c_char_p), c_char_p, POINTER(SelectionOptions)),
    "select": (c_void_p, c_void_p, c_void_p, POINTER(SelectionOptions)),
    "report": (None, c_void_p, c_void_p, c_bool, c_size_t),
    "text": (None, c_void_p, c_void_p, c_bool),
    "html": (None, c_void_p, c_void_p, c_bool),
    "diff": (None, c_void_p, c_void_p, c_void_p, c_size_t),
    "table_names": (None, c_void_p),
    "table": (c_void_p, c_void_p, c_void_p, c_char_p, POINTER(c_char_p)),
}

LIBRARY_NAME = "libwarptrace.dll" if sys.platform == "win32" else "libwarptrace.so"
library = ctypes.CDLL(str(Path(__file__).with_name(LIBRARY_NAME)))
# These release the GIL.
functions = {
    name: ctypes.CFUNCTYPE(*signature)((f"warptrace_{name}", library))
    for name, signature in SIGNATURES.items()
}
stream = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_uint32)(
    ("warptrace_stream", library)
)

VERSION: str = functions["version"]().decode()
functions["attach"](
    (c_void_p * len(INTERPRETER_FUNCTIONS))(
        *(ctypes.cast(getattr(ctypes.pythonapi, name), c_void_p) for name in INTERPRETER_FUNCTIONS)
    )
)


class Handle:
    """Owns an object of the library, and stands for it as an argument."""

    def __init__(self, address: int, free: str) -> None:
        self._as_parameter_ = c_void_p(address)
        weakref.finalize(self, functions[free], address).atexit = False

    def __reduce__(self) -> str:
        raise TypeError("an open trace or table cannot be pickled; pass on the file's name instead")


@dataclass
class Reply:
    text: str
    made: Handle | None

    @property
    def handle(self) -> Handle:
        if self.made is None:
            raise MemoryError
        return self.made


def c_text(text: str | bytes) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a null character")
    return encoded


def c_list(texts: Iterable[str | bytes]) -> ctypes.Array[c_char_p]:
    encoded = [*map(c_text, texts), None]
    return (c_char_p * len(encoded))(*encoded)


def new_stream_capsule(table: Handle) -> object:
    return stream(table, threading.main_thread().native_id or 0)


def call(name: str, *arguments: object, free: str = "") -> Reply:
    """`free` names the function that destroys what this one returns."""
    address = functions["new_request"]()
    if not address:
        raise MemoryError
    request = Handle(address, "free_request")
    made: list[Handle] = []

    def work() -> None:
        if result := functions[name](request, *arguments):
            made.append(Handle(result, free))

    run_interruptibly(work, lambda: functions["interrupt"](request))
    if not (text := functions["outcome"](request)):
        raise MemoryError
    outcome = json.loads(text)
    if "kind" in outcome:
        raise error_of(outcome["kind"], outcome["cause"], outcome["fix"])
    for warning in outcome["warnings"]:
        warnings.warn(warning, TraceWarning, stacklevel=3)
    return Reply(functions["answer"](request).decode(errors="replace"), next(iter(made), None))
