"""record --host through a loopback sshd, beside a local run. See docs/performance.md."""

import statistics
import time
from pathlib import Path

import tools
from recording import known, race
from results import Results
from support import sshd
from support.places import WARPTRACE
from tools import Launch, Tool


def recorder(options: list[str]) -> Tool:
    def launch(workload: list[str]) -> Launch:
        path = tools.new_path("run.wtr")
        return Launch(
            [str(WARPTRACE), "record", "-q", "-o", path, *options, "--", *workload],
            lambda _: sum(kernel["count"] for kernel in tools.report_of(path)["kernels"]),
        )

    return launch


def seconds(launch: Launch) -> float:
    began = time.perf_counter()
    launch.run()
    return time.perf_counter() - began


def remote(results: Results, rounds: int | None) -> None:
    if not sshd.is_available():
        results.failures.append("remote: there is no sshd; see tests/support/sshd.py")
        return
    with sshd.Sshd(Path(tools.new_path("box")), sshd.gpu_environment()) as box:
        here, there = recorder([]), recorder(box.options())
        brief = known("concurrent")
        print(f"the first run, which uploads the agent: {seconds(there(brief)):.3f} s")
        added = [seconds(there(brief)) - seconds(here(brief)) for _ in range(rounds or 9)]
        print("seconds added:", *(f"{value:.3f}" for value in added))
        results.at_most("remote: seconds added to a run", statistics.median(added), 1)
        entrants: dict[str, Tool] = {"bare": tools.bare, "local": here, "remote": there}
        slowdown = race("storm", known("storm"), entrants, rounds or 21, kernels=200_000)
    results.at_most("remote: storm, over a local run", slowdown["remote"] / slowdown["local"], 1.03)
