"""Stand-in GPU machines behind a real sshd."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from support.sshd import Sshd
from support.standins import APP, library_path


@dataclass
class Target:
    sshd: Sshd
    program: Path = APP
    is_windows: bool = False
    more_options: list[str] = field(default_factory=list)

    def options(self, *ssh_options: str, host: str = "box") -> list[str]:
        return [*self.sshd.options(*ssh_options, host=host), *self.more_options]

    def path(self, path: Path) -> str:
        return f"Z:{path}" if self.is_windows else str(path)

    def app(self, steps: str) -> list[str]:
        return [self.path(self.program), *steps.split()]

    def agents(self) -> list[str]:
        """The command lines of its agents that are running."""
        return processes_with("warptrace-agent", variable=f"HOME={self.sshd.home}")


def linux_environment(folder: Path) -> dict[str, object]:
    (folder / "tmp").mkdir(parents=True, exist_ok=True)
    return {"LD_LIBRARY_PATH": library_path("driver", "cupti13"), "TMPDIR": folder / "tmp"}


def processes_with(text: str, variable: str = "") -> list[str]:
    """The command lines that hold the text. That or the variable must be the test's own."""
    lines = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            line = (folder / "cmdline").read_text(errors="replace").replace("\0", " ")
            if text in line and (not variable or variable in environment_of(folder)):
                lines.append(line)
    return lines


def environment_of(process: Path) -> list[str]:
    return (process / "environ").read_text(errors="replace").split("\0")


def eventually(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
