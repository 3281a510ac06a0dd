"""Recordings that are larger than memory. docs/performance.md has the method."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from reading import MIB, Command, make_wtr, race, report
from results import Results
from support.places import WARPTRACE


def within(mebibytes: int, command: Command) -> Command:
    return ["env", f"WARPTRACE_MEMORY_MIB={mebibytes}", *command]


def require_all(command: Command, events: int) -> None:
    found = json.loads(subprocess.check_output(command))
    kernels = sum(device["kernels"] for device in found["devices"])
    ids = [finding["id"] for finding in found["findings"]]
    print(
        f"  {kernels:,} kernels, {found['steps']['count']:,} steps, {found['pieces']} pieces: {ids}"
    )
    if kernels != events // 2 or not ids:
        raise RuntimeError(
            f"the report has {kernels} of {events // 2} kernels, and the findings {ids}"
        )


def pieces(results: Results, rounds: int | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = make_wtr(Path(folder) / "ten.wtr", 10**7)
        require_all(within(150, report(path)), 10**7)
        entrants = {
            "10 million events": report(path),
            "report in 150 MiB": within(150, report(path)),
            "diff in 150 MiB": within(150, [WARPTRACE, "diff", path, path]),
            "--html in 150 MiB": within(150, [WARPTRACE, "report", path, "--html", "-"]),
            "export in 150 MiB": within(
                150, [WARPTRACE, "export", path, "--format", "perfetto", "-o", "-"]
            ),
        }
        _, *limited = race(entrants, rounds or 1)
    for name, cost in zip(list(entrants)[1:], limited, strict=True):
        results.at_most(f"10 million events, {name}: MiB", cost.peak_bytes / MIB, 150)


def hours(results: Results, rounds: int | None) -> None:
    """Besides its kernels and launches, each has as many allocations and releases."""
    events = 500_000_000
    with tempfile.TemporaryDirectory() as folder:
        small = make_wtr(Path(folder) / "small.wtr", events // 10, kind="tensors")
        large = make_wtr(Path(folder) / "large.wtr", events, kind="tensors")
        print(f"{events:,} events in {large.stat().st_size / MIB:,.0f} MiB")
        require_all(within(2048, report(small)), events // 10)
        entrants = {
            "50 million events": within(2048, report(small)),
            "500 million events": within(2048, report(large)),
        }
        fifty, whole = race(entrants, rounds or 1)
        os.truncate(large, large.stat().st_size - 100_000)
        one_second = within(2048, report(large, "--from", "1300s", "--to", "1301s"))
        found = json.loads(subprocess.check_output(one_second))
        if not found["memory"]["owners"] or found["devices"][0]["span_ns"] < 0.99e9:
            raise RuntimeError("the window lacks its work or its memory")
        (window,) = race({"1 s of those, cut short": one_second}, 5)
    results.at_most("500 million events: MiB", whole.peak_bytes / MIB, 2048)
    results.at_most("500 million events: time over 50 million's", whole.seconds / fifty.seconds, 12)
    results.at_most(
        "1 s of them, cut short: % of the whole's time", 100 * window.seconds / whole.seconds, 1
    )
