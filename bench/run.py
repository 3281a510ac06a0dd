"""Runs the benchmarks: all that this machine can, or those named."""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import partial

import counters
import doctor
import flight
import jobs
import large
import monitoring
import reading
import recording
import remote
import savings
import scaling
import tables
import viewing
from results import Results
from support.places import WARPTRACE

Benchmark = Callable[[Results, int | None], None]

NEED_A_GPU: dict[str, Benchmark] = {
    "storm": partial(recording.launches, mode="storm"),
    "threads": partial(recording.launches, mode="threads"),
    "graph": partial(recording.launches, mode="graph"),
    "train-small": partial(recording.training, size="small"),
    "train-large": partial(recording.training, size="large"),
    "counters": counters.counters,
    "answer": recording.answer,
    "soak": recording.soak,
    "keep-graph": flight.graph,
    "keep-train": flight.training,
    "keep-level": flight.level,
    "savings": savings.savings,
    "monitor": monitoring.monitor,
    "doctor": doctor.doctor,
    "remote": remote.remote,
}
NEED_NO_GPU: dict[str, Benchmark] = {
    "kineto": reading.kineto,
    "wtr": reading.wtr,
    "steps": reading.steps,
    "memory": reading.memory,
    "ranks": reading.ranks,
    "jobs": jobs.jobs,
    "pieces": large.pieces,
    "hours": large.hours,
    "scaling": scaling.scaling,
    "arrow": tables.arrow,
    "view": viewing.view,
    "smi": reading.smi,
}


def main() -> int:
    benchmarks = NEED_A_GPU | NEED_NO_GPU
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(benchmarks))
    parser.add_argument("--rounds", type=int, help="instead of each benchmark's own number")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - benchmarks.keys():
        parser.error(f"there is no benchmark {min(unknown)}")

    selftest = subprocess.run([WARPTRACE, "selftest"], capture_output=True, text=True)
    has_gpu = selftest.returncode == 0
    print(selftest.stdout if has_gpu else "No working GPU: the recording benchmarks cannot run.")
    results = Results()
    for name in arguments.names or (benchmarks if has_gpu else NEED_NO_GPU):
        try:
            benchmarks[name](results, arguments.rounds)
        except RuntimeError as error:
            results.failures.append(f"{name}: {error}")
    results.show()
    return 0 if results.all_met() else 1


if __name__ == "__main__":
    sys.exit(main())
