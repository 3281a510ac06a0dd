"""What --standby and --keep cost on a real GPU. docs/performance.md has the method."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import recording
import tools
import turns
from results import Results
from support.places import ROOT, WARPTRACE
from tools import Tool

MIB = 1 << 20


def with_options(*options: str, path: str | None = None) -> Tool:
    def launch(workload: list[str]) -> tools.Launch:
        output = ["-o", path or tools.new_path("run.wtr")] if "--keep" in options else []
        return tools.Launch([str(WARPTRACE), "record", "-q", *output, *options, "--", *workload])

    return launch


STANDBY = with_options("--standby")
# Taking turns stops a job, which is a stall.
KEEP = with_options("--keep", "10s", "--auto-snapshots", "0")


def judge(results: Results, title: str, slowdown: dict[str, float]) -> None:
    results.at_most(f"{title}: --standby over bare", slowdown["standby"], 1.01)
    # Two processes of one kind differ by as much.
    results.at_most(f"{title}: --keep over plain", slowdown["keep"] / slowdown["plain"], 1.01)


def graph(results: Results, rounds: int | None) -> None:
    entrants: dict[str, Tool] = {"bare": tools.bare, "standby": STANDBY, "plain": tools.warptrace}
    entrants["keep"] = with_options("--keep", "10s")
    judge(
        results,
        "graph",
        recording.race("graph", recording.known("graph"), entrants, rounds or 15, 200_000),
    )


def training(results: Results, rounds: int | None) -> None:
    entrants: dict[str, Tool] = {
        "bare": tools.bare,
        "standby": STANDBY,
        "plain": tools.warptrace,
        "keep": KEEP,
    }
    workload = [sys.executable, str(ROOT / "bench" / "train.py"), "small"]
    launches = turns.launches_for(workload, entrants, pooled=entrants)
    with tempfile.TemporaryDirectory() as folder:
        outcome = turns.race(launches, rounds or 15, folder)
    if outcome.failures:
        raise RuntimeError(str(outcome.failures))
    slowdown = recording.slowdowns("train small", outcome.times, outcome.counts, None)
    for name, medians in outcome.medians.items():
        print(f"  {name}, by process:", *(f"{median:.4f} s" for median in medians))
    judge(results, "train small", slowdown)


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096


def level(results: Results, _rounds: int | None) -> None:
    """Over 100 million kernels: the recorder, the program, and the disk under both."""
    kernels = 100_000_000
    pid_file = Path(tools.new_path("pid"))
    path = Path(tools.new_path("run.wtr"))
    temporary = Path(tools.new_path("tmp"))
    temporary.mkdir()
    workload = [
        "sh",
        "-c",
        'echo $$ >"$0"; exec "$@"',
        str(pid_file),
        *recording.known("graph", kernels),
    ]
    launch = with_options("--keep", "3s", path=str(path))(workload)
    launch.environment["TMPDIR"] = str(temporary)
    process = launch.start()
    time.sleep(10)  # until the stretch has filled
    series: dict[str, list[int]] = {"recorder": [], "program": [], "disk": []}
    while process.poll() is None:
        try:
            files = [*path.parent.iterdir(), *temporary.glob("*/*")]
            now = [
                resident_bytes(process.pid),
                resident_bytes(int(pid_file.read_text())),
                sum(file.stat().st_blocks * 512 for file in files),
            ]
        except (FileNotFoundError, ProcessLookupError):
            continue
        for values, value in zip(series.values(), now, strict=True):
            values.append(value)
        time.sleep(0.02)
    print(launch.finish(process), end="")
    held = tools.report_of(str(path))["devices"][0]["kernels"]
    print(f"--keep 3s: {held:,} of {kernels:,} kernels in {path.stat().st_size / MIB:.1f} MiB")
    for name, values in series.items():
        quarter = len(values) // 4
        # Trimming and learning make peaks of a few milliseconds, which the samples hit by chance.
        first, last = statistics.mean(values[:quarter]), statistics.mean(values[-quarter:])
        print(
            f"  {name:9} mean {first / MIB:.1f} MiB at first, {last / MIB:.1f} at last;",
            f"peaks {max(values[:quarter]) / MIB:.1f} and {max(values[-quarter:]) / MIB:.1f}",
        )
        results.at_most(f"--keep: {name}, last quarter over the first", last / first, 1.1)
