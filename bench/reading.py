"""How fast traces are read, and in how much memory. docs/formats.md has the method."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from results import Results
from support.places import BUILD, WARPTRACE
from support.smi_logs import RULE, table

MIB = 1 << 20
Command = list[str | Path]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: float


def run_once(command: Command) -> Cost:
    """On two cores, however many the machine has."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    started = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, cores)
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise RuntimeError(f"{command[0]} ended with status {process.returncode}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def race(entrants: dict[str, Command], rounds: int) -> list[Cost]:
    """Medians. The entrants take turns, so that a busy machine slows all of them."""
    runs = [[run_once(command) for command in entrants.values()] for _ in range(rounds)]
    costs = []
    for name, own in zip(entrants, zip(*runs, strict=True), strict=True):
        cost = Cost(
            statistics.median(run.seconds for run in own),
            statistics.median(run.cpu_seconds for run in own),
            max(run.peak_bytes for run in own),
        )
        print(
            f"  {name:28} {cost.seconds:7.3f} s  {cost.cpu_seconds:7.3f} s of CPU"
            f"  {cost.peak_bytes / MIB:6.0f} MiB"
        )
        costs.append(cost)
    return costs


def report(*arguments: str | Path) -> Command:
    return [WARPTRACE, "report", "--json", *arguments]


def require_kernels(path: Path, expected: int) -> None:
    devices = json.loads(subprocess.check_output(report(path)))["devices"]
    if (found := sum(device["kernels"] for device in devices)) != expected:
        raise RuntimeError(f"the report has {found} of {expected} kernels")


def write_kineto(path: Path, launches: int) -> None:
    """Five events a launch, laid out as PyTorch writes them: all operators first."""
    noise = random.Random(1)
    names = [
        f"void at::native::vectorized_elementwise_kernel<{n}, Functor<float> >(int, char**)"
        for n in range(200)
    ]
    host = '"pid": 4045, "tid": 4045'

    def at(launch: int, offset: int) -> str:
        return f"{2413669097399 + 20 * launch + offset}.{noise.randrange(1000):03}"

    with path.open("w") as file:
        file.write('{\n  "schemaVersion": 1,\n  "traceEvents": [')
        for n in range(1, launches + 1):
            file.write(f"""
  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::op_{n % 60}", {host},
    "ts": {at(n, 0)}, "dur": 15.{n % 1000:03},
    "args": {{
      "External id": {n}, "Ev Idx": {n}
    }}
  }},""")
        for n in range(1, launches + 1):
            launched, started = at(n, 2), at(n, 12)
            file.write(f"""
  {{
    "ph": "X", "cat": "kernel", "name": "{noise.choice(names)}", "pid": 0, "tid": 7,
    "ts": {started}, "dur": {noise.randrange(1, 18)}.{noise.randrange(1000):03},
    "args": {{
      "External id": {n}, "queued": 0, "device": 0, "context": 1, "stream": 7, "correlation": {n}, \
"registers per thread": 32, "shared memory": 0, "blocks per SM": 5.925926, \
"grid": [{1 + n % 7}, 1, 1], "block": [128, 1, 1]
    }}
  }},
  {{
    "ph": "f", "id": {n}, "pid": 0, "tid": 7, "ts": {started},
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  }},
  {{
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", {host},
    "ts": {launched}, "dur": 6.{noise.randrange(1000):03},
    "args": {{
      "External id": {n}, "cbid": 211, "correlation": {n}
    }}
  }},
  {{
    "ph": "s", "id": {n}, {host}, "ts": {launched},
    "cat": "ac2g", "name": "ac2g"
  }}{"," if n < launches else ""}""")
        file.write('\n  ],\n  "baseTimeNanoseconds": 1727743122000000000\n}')


def make_wtr(path: Path, events: int, rank: int = 0, kind: str | None = None) -> Path:
    tool = BUILD / "bin" / "make-trace"
    if not tool.exists():
        raise RuntimeError(f"there is no {tool}; build the target make-trace")
    subprocess.run([tool, path, str(events), str(rank), *([kind] if kind else [])], check=True)
    return path


def kineto(results: Results, rounds: int | None) -> None:
    launches = 200_000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trace.json"
        write_kineto(path, launches)
        require_kernels(path, launches)
        print(f"Kineto: {5 * launches:,} events, {path.stat().st_size / 1e6:.0f} MB")
        load: Command = [
            sys.executable,
            "-c",
            "import json,sys; json.load(open(sys.argv[1]))",
            path,
        ]
        ours, python = race({"warptrace report": report(path), "json.load": load}, rounds or 5)
    results.at_most("Kineto: time over json.load's", ours.seconds / python.seconds, 1 / 8)
    results.at_most("Kineto: memory, MiB", ours.peak_bytes / MIB, 150)


def wtr(results: Results, rounds: int | None) -> None:
    events = 10_000_000
    with tempfile.TemporaryDirectory() as folder:
        small = make_wtr(Path(folder) / "small.wtr", events)
        large = make_wtr(Path(folder) / "large.wtr", 5 * events)
        require_kernels(small, events // 2)
        print(f".wtr: {small.stat().st_size / events:.1f} bytes an event")
        entrants = {
            "10 million events": report(small),
            "10 million, --no-findings": report(small, "--no-findings"),
            "50 million events": report(large),
            "50 million, --no-findings": report(large, "--no-findings"),
            "1 s of the 50 million": report(large, "--from", "100s", "--to", "101s"),
        }
        ten, plain_ten, fifty, plain_fifty, window = race(entrants, rounds or 5)
    results.at_most(".wtr, 10 million events: seconds", ten.seconds, 2.5)
    results.at_most(".wtr, 10 million events: bytes of memory each", ten.peak_bytes / events, 56)
    results.at_most(".wtr, 50 million: time over 10 million's", fifty.seconds / ten.seconds, 6)
    results.at_most(".wtr, 10 million, --no-findings: seconds", plain_ten.seconds, 1.2)
    results.at_most(
        ".wtr, 50 million, --no-findings: over 10 million's",
        plain_fifty.seconds / plain_ten.seconds,
        6,
    )
    results.at_most(".wtr, 1 s of 137: time over the whole's", window.seconds / fifty.seconds, 0.05)


def steps(results: Results, rounds: int | None) -> None:
    events = 10_000_000
    with tempfile.TemporaryDirectory() as folder:
        for title, kind in [("marked", None), ("unmarked", "unmarked")]:
            small = make_wtr(Path(folder) / "small.wtr", events, kind=kind)
            large = make_wtr(Path(folder) / "large.wtr", 3 * events, kind=kind)
            found = json.loads(subprocess.check_output(report(small)))["steps"]
            if not found or not 4990 <= found["count"] <= 5000:
                raise RuntimeError(f"the 5,000 {title} steps were not found: {found}")
            entrants = {
                f"10 million, {title}": report(small),
                "the same, --no-steps": report(small, "--no-steps"),
                f"30 million, {title}": report(large),
            }
            ten, plain, thirty = race(entrants, rounds or 7)
            for what, ratio, most in [
                ("time over --no-steps'", ten.seconds / plain.seconds, 1.2),
                ("memory over --no-steps'", ten.peak_bytes / plain.peak_bytes, 1.2),
                ("30 million's time over 10's", thirty.seconds / ten.seconds, 3.6),
            ]:
                results.at_most(f"{title} steps: {what}", ratio, most)


def memory(results: Results, rounds: int | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = {
            millions: make_wtr(
                Path(folder) / f"{millions}.wtr", millions * 2 * 10**6, kind="tensors"
            )
            for millions in (1, 10)
        }
        found = json.loads(subprocess.check_output(report(paths[10])))["memory"]
        if found["growth_bytes_per_step"] != 1 << 20:
            raise RuntimeError(f"the leak was not found: {found['growth_bytes_per_step']}")
        entrants = {f"{millions} million allocations": report(p) for millions, p in paths.items()}
        entrants["the latter's kernels alone"] = report(
            make_wtr(Path(folder) / "plain.wtr", 20 * 10**6)
        )
        one, ten, _ = race(entrants, rounds or 3)
    results.at_most("10 million allocations: time over 1 million's", ten.seconds / one.seconds, 13)
    results.at_most("10 million allocations: memory likewise", ten.peak_bytes / one.peak_bytes, 11)


def smi(results: Results, rounds: int | None) -> None:
    snapshot = table().split("Sat Oct 16 11:05:02")[0].partition("\n")[2]
    snapshot += RULE + "|    0   N/A  N/A   2622   C   ./a.out   520MiB |\n" * 4 + RULE
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.txt"
        count = 10**9 // len(snapshot)
        with path.open("w") as file:
            for number in range(count):
                file.write(f"{time.asctime(time.gmtime(1.7e9 + number / 10))}\n{snapshot}")
        gpus = json.loads(subprocess.check_output(report(path)))["telemetry"]
        if [gpu["samples"] for gpu in gpus] != [count, count]:
            raise RuntimeError("the report lacks samples")
        megabytes = path.stat().st_size / 1e6
        print(f"nvidia-smi's table: {2 * count:,} samples, {megabytes:.0f} MB")
        page = report(path, "--html", Path(folder) / "log.html")
        ours, drawn = race({"warptrace report": report(path), "with --html": page}, rounds or 3)
    results.at_most("nvidia-smi log: --html to the report alone", drawn.seconds / ours.seconds, 2)
    results.at_most("nvidia-smi log: seconds for 200 MB", ours.seconds * 200 / megabytes, 1)
    results.at_most("nvidia-smi log: bytes of memory a sample", ours.peak_bytes / count / 2, 250)


def ranks(results: Results, rounds: int | None) -> None:
    count, events = 128, 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        paths = [make_wtr(Path(folder) / f"run-{rank}.wtr", events, rank) for rank in range(count)]
        require_kernels(Path(folder), count * events // 2)
        print(f"Ranks of {events:,} events")
        one, every = race({"1 rank": report(paths[0]), "128 ranks": report(folder)}, rounds or 1)
    results.at_most("128 ranks: memory over one's", every.peak_bytes / one.peak_bytes, 1.25)
