"""doctor beside PyTorch's collect_env. docs/performance.md has the method."""

import statistics
import subprocess
import sys
import time

from results import Results
from support.places import WARPTRACE


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return time.perf_counter() - start


def doctor(results: Results, rounds: int | None) -> None:
    commands = {
        "doctor": [str(WARPTRACE), "doctor", "--python", sys.executable],
        "collect_env": [sys.executable, "-m", "torch.utils.collect_env"],
        "doctor without the driver's start": [str(WARPTRACE), "env", "--python", sys.executable],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(1 + (rounds or 3)):
        for name, command in commands.items():
            times[name].append(seconds_of(command))
    # The first round only warms the file cache.
    medians = {name: statistics.median(seconds[1:]) for name, seconds in times.items()}
    for name, median in medians.items():
        print(f"{name}: {median:.3f} s")
    results.at_most(
        "doctor: time over collect_env's", medians["doctor"] / medians["collect_env"], 0.2
    )
