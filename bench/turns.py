"""Lets programs that are slow to start run their timed loops in turns, each started only once.

The others are stopped meanwhile, together with their profilers.
"""

import os
import signal
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the workload, which needs none of it, imports this file too
    import tools

ADDRESS = "BENCH_TURNS"
PATIENCE_S = 120


def take_turns(loop: Callable[[], float]) -> None:
    """For the workload. Started on its own, it runs the loop once."""
    if ADDRESS not in os.environ:
        print(f"loop_s {loop():.6f}")
        return
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(os.environ[ADDRESS])
        while line.recv(1):
            line.sendall(f"{loop()}".encode())


class Entrant:
    def __init__(self, launch: "tools.Launch", address: str) -> None:
        self.launch = launch
        self.listener = socket.socket(socket.AF_UNIX)
        launch.environment[ADDRESS] = address
        self.listener.bind(launch.environment[ADDRESS])
        self.listener.listen()
        self.listener.settimeout(PATIENCE_S)
        self.process = launch.start(new_group=True)
        self.seconds: list[float] = []

    def await_ready(self) -> None:
        self.line = self.listener.accept()[0]
        self.line.settimeout(PATIENCE_S)
        os.killpg(self.process.pid, signal.SIGSTOP)

    def run(self) -> None:
        os.killpg(self.process.pid, signal.SIGCONT)
        self.line.sendall(b"\n")
        self.seconds.append(float(self.line.recv(64)))
        os.killpg(self.process.pid, signal.SIGSTOP)

    def finish(self) -> int | None:
        os.killpg(self.process.pid, signal.SIGCONT)
        self.line.close()
        output = self.launch.finish(self.process)
        return self.launch.count_kernels(output) if self.launch.count_kernels else None


def race(
    launches: dict[str, "tools.Launch"], rounds: int, folder: str
) -> tuple[dict[str, list[float]], list[tuple[str, int]]]:
    """Each one's loop times, and how many kernels each capture holds."""
    entrants = [Entrant(launch, f"{folder}/{name}") for name, launch in launches.items()]
    try:
        for entrant in entrants:
            entrant.await_ready()
        for round_number in range(rounds):
            shift = round_number % len(entrants)
            for entrant in entrants[shift:] + entrants[:shift]:
                entrant.run()
        with ThreadPoolExecutor(len(entrants)) as pool:
            counts = dict(zip(launches, pool.map(Entrant.finish, entrants), strict=True))
    except (TimeoutError, ValueError) as error:
        raise RuntimeError("a workload ended or hung before its turn was over") from error
    finally:
        for entrant in entrants:
            if entrant.process.poll() is None:
                os.killpg(entrant.process.pid, signal.SIGKILL)
    times = {name: entrant.seconds for name, entrant in zip(launches, entrants, strict=True)}
    return times, [(name, count) for name, count in counts.items() if count is not None]
