"""Python acts on Ctrl+C only while its main thread runs Python, so that one only waits."""

import atexit
import threading
from collections.abc import Callable

SECONDS_TO_STOP = 5

stopping: list[threading.Thread] = []


@atexit.register
def await_interrupted_work() -> None:
    """It should not run into the library's teardown, but may be stuck on a pipe or a lost disk."""
    for worker in stopping:
        worker.join(SECONDS_TO_STOP)


def run_interruptibly(work: Callable[[], None], interrupt: Callable[[], object]) -> None:
    if threading.current_thread() is not threading.main_thread():
        work()
        return
    done = threading.Event()

    def work_and_tell() -> None:
        try:
            work()
        finally:
            done.set()

    worker = threading.Thread(target=work_and_tell, name="warptrace", daemon=True)
    try:
        worker.start()
        while not done.wait(0.1):  # on Windows, Ctrl+C does not end a wait
            pass
    except BaseException:
        interrupt()
        stopping[:] = [thread for thread in [*stopping, worker] if thread.is_alive()]
        raise
