"""Files that cannot be read, also when the tests run as root."""

import contextlib
import ctypes

PR_CAPBSET_DROP = 24
CAP_DAC_OVERRIDE = 1
CAP_DAC_READ_SEARCH = 2
LIBC = ctypes.CDLL(None)


def obey_permissions():
    """Fails harmlessly for an ordinary user, who obeys them anyway."""
    for capability in [CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH]:
        LIBC.prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)


@contextlib.contextmanager
def closed_folder(folder, mode):
    """Makes it with a file in it, and yields the preexec_fn for a process that is kept out."""
    folder.mkdir(parents=True)
    (folder / "rank0.json").write_text("[]")
    folder.chmod(mode)
    try:
        yield obey_permissions
    finally:
        folder.chmod(0o700)
