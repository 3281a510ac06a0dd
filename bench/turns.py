"""Lets programs that are slow to start run their timed loops in turns, each started only once.

The others are stopped meanwhile, together with their profilers.
"""

import os
import signal
import socket
import statistics
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the workload, which needs none of it, imports this file too
    import tools

ADDRESS = "BENCH_TURNS"
PATIENCE_S = 120
# Two processes of one kind differ by 2 to 4% for their whole lives, which more rounds cannot undo.
POOLED_PROCESSES = 3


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
        self.output = ""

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
        self.output = self.launch.finish(self.process)
        return self.launch.count_kernels(self.output) if self.launch.count_kernels else None


@dataclass
class Outcome:
    times: dict[str, list[float]]  # of each tool's loops, in all its processes
    medians: dict[str, list[float]]  # of each of its processes
    counts: list[tuple[str, int]]  # the kernels in each capture
    failures: dict[str, str]  # of those that are in none of these


def launches_for(
    workload: list[str], entrants: dict[str, "tools.Tool"], pooled: Collection[str] = ()
) -> dict[str, list["tools.Launch"]]:
    """One process for each tool, and several for those that are named in `pooled`."""
    return {
        name: [tool(workload) for _ in range(POOLED_PROCESSES if name in pooled else 1)]
        for name, tool in entrants.items()
    }


def race(launches: dict[str, list["tools.Launch"]], rounds: int, folder: str) -> Outcome:
    """Every process has a turn in each round, and a tool's times are pooled.

    A tool that fails as it ends does not cost the others their times.
    """
    # A tool's processes are spread over the round, so that they do not share one slow stretch.
    order = [
        (name, pool[index])
        for index in range(max(map(len, launches.values())))
        for name, pool in launches.items()
        if index < len(pool)
    ]
    entrants = [Entrant(launch, f"{folder}/{index}") for index, (_, launch) in enumerate(order)]
    try:
        for entrant in entrants:
            entrant.await_ready()
        for round_number in range(rounds):
            shift = round_number % len(entrants)
            for entrant in entrants[shift:] + entrants[:shift]:
                entrant.run()
        with ThreadPoolExecutor(len(entrants)) as pool:
            ends = [pool.submit(entrant.finish) for entrant in entrants]
    except (TimeoutError, ValueError) as error:
        raise RuntimeError("a workload ended or hung before its turn was over") from error
    finally:
        for entrant in entrants:
            if entrant.process.poll() is None:
                os.killpg(entrant.process.pid, signal.SIGKILL)
    names = [name for name, _ in order]
    outcome = Outcome({}, {}, [], {})
    for name, entrant, end in zip(names, entrants, ends, strict=True):
        if failure := end.exception():
            outcome.failures[name] = f"{failure}\nIt printed:\n{entrant.output[-2000:]}"
    for name, entrant, end in zip(names, entrants, ends, strict=True):
        if name in outcome.failures:
            continue
        outcome.times.setdefault(name, []).extend(entrant.seconds)
        outcome.medians.setdefault(name, []).append(statistics.median(entrant.seconds))
        if (count := end.result()) is not None:
            outcome.counts.append((name, count))
    return outcome
