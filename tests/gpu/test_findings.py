"""Each rule on a program that has its cause, and on the same program with the fix."""

import pytest

from support import cuda_programs

RULES = [
    "same-stream",
    "host-sync",
    "default-stream",
    "event-wait",
    "gpu-full",
    "pageable-copy",
    "no-copy-overlap",
    "small-copies",
    "page-migration",
    "launch-bound",
    "host-gaps",
    "alloc-in-loop",
    "lazy-loading",
    "small-grid",
    "low-occupancy",
]
OVERLAP = set(RULES[:5])

# arguments: the first finding, its saving in ms unless that follows the machine, and forbidden ones
KNOWN = {
    "concurrent": (None, None, OVERLAP),
    "one-stream": ("same-stream", 40, OVERLAP - {"same-stream"}),
    "synced": ("host-sync", 40, OVERLAP - {"host-sync"}),
    "default-stream": ("default-stream", 40, {"host-sync", "event-wait", "gpu-full"}),
    "full-gpu": ("gpu-full", 0, OVERLAP - {"gpu-full"} | {"small-grid", "low-occupancy"}),
    "copy-pageable": ("pageable-copy", None, {"launch-bound"}),
    "copy-serial": ("no-copy-overlap", None, {"pageable-copy", "launch-bound", "same-stream"}),
    "copy-overlap": (None, None, {"no-copy-overlap", "pageable-copy", "host-sync"}),
    "storm 3000": ("launch-bound", None, {"host-sync", "host-gaps", "same-stream"}),
    "graph 1000": (None, None, {"launch-bound", "host-sync", "same-stream"}),
}


def ids(run):
    assert run.status == 0, run.stderr
    return [finding["id"] for finding in run.report["findings"]]


@pytest.mark.parametrize("rule", RULES)
def test_fires_until_it_is_fixed(warptrace, rule):
    causes = cuda_programs.program("causes")
    assert ids(warptrace.record(causes, rule))[:1] == [rule]
    assert rule not in ids(warptrace.record(causes, rule, "fixed"))


@pytest.mark.parametrize("arguments", KNOWN)
def test_known_answers(warptrace, known, arguments):
    first, saving_ms, never = KNOWN[arguments]
    run = warptrace.record(known, *arguments.split())
    assert not never & set(ids(run))
    if first:
        assert ids(run)[:1] == [first]
    if saving_ms is not None:
        assert run.report["findings"][0]["saving_ns"] == pytest.approx(saving_ms * 1e6, rel=0.2)
