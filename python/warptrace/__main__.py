"""python -m warptrace: runs the program, for where pip has put it outside PATH."""

import os
import signal
import subprocess
import sys
from pathlib import Path


def find_program() -> Path:
    """In each of pip's layouts, it lies beside one of the few folders above this package."""
    for folder in list(Path(__file__).absolute().parents)[1:5]:
        for name in ["bin/warptrace", "bin/warptrace.exe", "Scripts/warptrace.exe"]:
            if (folder / name).is_file():
                return folder / name
    sys.exit("warptrace: the program is missing from this installation. Install it again.")


def main() -> None:
    command = [str(find_program()), *sys.argv[1:]]
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, lambda *_: None)  # the program gets it too, and decides
        sys.exit(subprocess.call(command))
    # Python ignores these, and a recorded program would inherit that.
    for number in [signal.SIGPIPE, signal.SIGXFSZ]:
        signal.signal(number, signal.SIG_DFL)
    os.execv(command[0], command)


if __name__ == "__main__":
    main()
