"""What hardware counters cost. docs/performance.md has the method."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tools
import turns
from results import Results
from support.places import ROOT, WARPTRACE

TURNS = 6  # of the training loop, in one measurement
MODES: dict[str, list[str] | None] = {"bare": None, "default": [], "--counters": ["--counters"]}


def cpu_seconds(pid: int) -> float:
    fields = Path("/proc", str(pid), "stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run_beside_recorder(training: turns.Entrant, options: list[str]) -> float:
    """Returns the share of a core that the recorder took meanwhile."""
    path = tools.new_path("run.wtr")
    command = [str(WARPTRACE), "record", "-q", "-o", path, *options, "--", "sh", "-c", "echo; cat"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as recorder:
        assert recorder.stdout
        recorder.stdout.readline()
        time.sleep(0.5)  # it is still starting
        start, before = time.monotonic(), cpu_seconds(recorder.pid)
        for _ in range(TURNS):
            training.run()
        share = (cpu_seconds(recorder.pid) - before) / (time.monotonic() - start)
        errors = recorder.communicate()[1].decode()
    rows = tools.Launch(
        [str(WARPTRACE), "export", path, "--format", "csv", "--table", "counters", "-o", "-"]
    ).run()
    if rows.count("\n") < (100 if options else 2):
        raise RuntimeError(f"the counters were not sampled: {errors}")
    return share


def counters(results: Results, rounds: int | None) -> None:
    """Counters are the whole GPU's, so one untraced program serves all modes."""
    workload = tools.bare([sys.executable, str(ROOT / "bench" / "train.py"), "large"])
    times: dict[str, list[float]] = {mode: [] for mode in MODES}
    cores: dict[str, list[float]] = {mode: [] for mode in MODES}
    with tempfile.TemporaryDirectory() as folder:
        training = turns.Entrant(workload, f"{folder}/turns")
        try:
            training.await_ready()
            for turn in range((rounds or 5) * len(MODES)):
                mode = list(MODES)[(turn + turn // len(MODES)) % len(MODES)]
                if (options := MODES[mode]) is None:
                    time.sleep(1)  # the GPU cools as it does while a recorder starts
                    for _ in range(TURNS):
                        training.run()
                else:
                    cores[mode].append(run_beside_recorder(training, options))
                times[mode].append(sum(training.seconds[-TURNS:]))
        finally:
            training.finish()
    for mode in list(MODES)[1:]:
        slowdown = statistics.median(times[mode]) / statistics.median(times["bare"])
        results.at_most(f"counters, {mode}: slowdown of train large", slowdown, 1.02)
        results.at_most(f"counters, {mode}: share of a core", statistics.mean(cores[mode]), 0.2)
