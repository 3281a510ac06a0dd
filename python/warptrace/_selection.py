from __future__ import annotations

import dataclasses
import operator
from dataclasses import dataclass
from datetime import timedelta
from typing import SupportsIndex, Union

from warptrace import _native

Time = Union[SupportsIndex, str, timedelta]
"""From the trace's start: nanoseconds as in its tables, text such as "1.5s", or a timedelta."""


def as_text(time: Time) -> str:
    if isinstance(time, str):
        return time
    if isinstance(time, timedelta):
        below_microsecond = getattr(time, "nanoseconds", 0)  # which pandas has
        return f"{time // timedelta(microseconds=1) * 1000 + below_microsecond}ns"
    if isinstance(time, bool) or not isinstance(time, SupportsIndex):
        raise TypeError(
            f'a time is a whole number of nanoseconds or text like "1.5s", not {time!r}'
        )
    return f"{operator.index(time)}ns"


@dataclass(frozen=True)
class Selection:
    """The options --from, --to, --range, --step and --no-steps."""

    start: str | None = None
    end: str | None = None
    range: str | None = None
    step: str | None = None
    steps: bool = True

    def changed(
        self,
        start: Time | None,
        end: Time | None,
        range: str | None,
        step: str | None,
        steps: bool | None,
    ) -> Selection:
        """None keeps what it has."""
        if step is not None and steps is False:
            raise ValueError("step= and steps=False contradict each other; give one of them")
        if steps is None:
            steps = self.steps or step is not None
        return Selection(
            start=self.start if start is None else as_text(start),
            end=self.end if end is None else as_text(end),
            range=self.range if range is None else range,
            step=(self.step if step is None else step) if steps else None,
            steps=steps,
        )

    def options(self) -> _native.SelectionOptions:
        texts = [self.start, self.end, self.range, self.step]
        encoded = [None if text is None else _native.c_text(text) for text in texts]
        return _native.SelectionOptions(*encoded, not self.steps)

    def arguments(self) -> list[str]:
        """As they would be written in a call."""
        return [
            f"{field.name}={getattr(self, field.name)!r}"
            for field in dataclasses.fields(self)
            if getattr(self, field.name) != field.default
        ]
