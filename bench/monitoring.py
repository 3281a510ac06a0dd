"""The monitor beside nvidia-smi. docs/performance.md has the method."""

import csv
import itertools
import json
import os
import signal
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path

from results import Results
from support import cuda_programs
from support.places import WARPTRACE

SECONDS = 10
STAGGER = 0.22  # programs that start NVML at once spin on the driver's lock
FIELDS = {
    "utilization.gpu": "util_pct",
    "memory.used": "mem_used_mib",
    "memory.total": "mem_total_mib",
    "temperature.gpu": "temp_c",
    "power.draw": "power_w",
    "clocks.sm": "sm_clock_mhz",
}


def run_together(commands: dict[Path, list[str]]) -> list[float]:
    """Each one's CPU seconds, start-up included, while the GPU works."""
    busy = subprocess.Popen([cuda_programs.program("known"), "hang"])
    time.sleep(3)
    processes = []
    for path, command in commands.items():
        with path.open("w") as file:
            processes.append(subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL))
        time.sleep(STAGGER)
    time.sleep(SECONDS - STAGGER * len(processes))
    costs = []
    for process in processes:
        process.send_signal(signal.SIGINT)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        costs.append(usage.ru_utime + usage.ru_stime)
        time.sleep(STAGGER)
    busy.kill()
    busy.wait()
    return costs


def monitor(results: Results, _rounds: int | None) -> None:
    ours = [str(WARPTRACE), "monitor"]
    query = f"--query-gpu=timestamp,index,{','.join(FIELDS)}"
    with tempfile.TemporaryDirectory() as folder:
        peer, same, usual, quick = (Path(folder, name) for name in "abcd")
        costs = run_together(
            {
                peer: ["nvidia-smi", query, "--format=csv", "--loop-ms=100"],
                same: [*ours, "--interval=100ms", f"--metrics={','.join(FIELDS.values())}"],
                usual: ours,
                quick: [*ours, "--interval=10ms"],
            }
        )
        theirs, own = (
            json.loads(subprocess.check_output([WARPTRACE, "report", "--json", path]))["telemetry"]
            for path in [peer, same]
        )
        rows = [row for row in csv.DictReader(quick.open()) if row["gpu"] == "0"]
    for key in FIELDS.values():
        expected = theirs[0][key]["mean"]
        error = abs(own[0][key]["mean"] - expected) / max(expected, 1)
        results.at_most(f"monitor: {key}, off nvidia-smi's by", error, 0.02)
    results.at_most("monitor: CPU over nvidia-smi's, six fields", costs[1] / costs[0], 1)
    results.at_most("monitor: % of a core by default", 100 * costs[2] / SECONDS, 1)
    times = [datetime.fromisoformat(row["time"].rstrip("Z")).timestamp() for row in rows[:-1]]
    punctual = sum(abs(b - a - 0.01) < 0.005 for a, b in itertools.pairwise(times))
    due = round((times[-1] - times[0]) / 0.01)
    results.at_most("monitor: % late or missing at 10 ms", 100 * (1 - punctual / due), 1)
