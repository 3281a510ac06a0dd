"""Findings and idle causes on real recordings."""

import json

import pytest

from support.places import CASES, REAL, ROOT
from support.standins import app


def cases_in(folder):
    index = CASES / folder / "expected.json"
    if not index.exists():
        skip = pytest.mark.skip(reason="no real traces: set WARPTRACE_CASES")
        return [pytest.param(None, None, marks=skip)]
    entries = json.loads(index.read_text()).items()
    return [pytest.param(index.parent / name, expected, id=name) for name, expected in entries]


@pytest.mark.parametrize(("path", "expected"), cases_in("known"))
def test_programs_with_a_known_answer(warptrace, path, expected):
    report = warptrace.report(path)
    findings = report["findings"]
    assert not {finding["id"] for finding in findings} & set(expected["never"])
    if "finding" in expected:
        assert findings[0]["id"] == expected["finding"]
    if "saving_ms" in expected:
        low, high = expected["saving_ms"]
        assert low <= findings[0]["saving_ns"] / 1e6 <= high
    most = expected.get("max_saving_share", 1) * report["devices"][0]["span_ns"]
    assert all((finding["saving_ns"] or 0) <= most for finding in findings)


@pytest.mark.parametrize(("path", "expected"), cases_in("traces"))
def test_idle_causes_add_up(warptrace, path, expected):
    idle = [sum(device["idle"].values()) for device in warptrace.report(path)["devices"]]
    assert idle == [device["span_ns"] - device["busy_ns"] for device in expected["devices"]]


@pytest.mark.parametrize(("mebibytes", "said"), [("0", "no report here"), ("4", " pieces")])
def test_a_recording_too_large_for_memory_keeps_the_programs_status(warptrace, mebibytes, said):
    warptrace.environment["WARPTRACE_MEMORY_MIB"] = mebibytes
    result = warptrace.run(
        "record", "-o", "run.wtr", "--", *app("init launch:k:1:1us:30000 sync exit:7")
    )
    assert (result.returncode, "saved " in result.stderr) == (7, True), result.stderr
    assert said in result.stderr


def test_record_ends_with_the_finding_and_its_fix(warptrace):
    run = warptrace.record(*app("init repeat:4 launch:k:1:1ms sleep:50ms done"))
    assert run.report["findings"][0]["id"] == "host-gaps"
    assert "Profile the CPU" in " ".join(run.stderr.split())


def test_work_left_out_by_a_range_is_not_blamed_on_the_host(warptrace):
    warptrace.record(*app("init repeat:3 push:a launch:a:1:1ms pop launch:b:1:20ms sync done"))
    report = warptrace.report("run.wtr", "--range", "a")
    (gpu,) = report["devices"]
    assert (report["findings"], gpu["idle"]["unknown"]) == ([], gpu["span_ns"] - gpu["busy_ns"])


@pytest.mark.parametrize(
    ("program", "finding", "code", "operator"),
    [
        ("torch_workers", "host-gaps", "standard_normal", None),
        ("torch_backward", "small-grid", "interpolate(", "aten::upsample_nearest2d"),
        ("torch_graph", "small-grid", "cumsum(0)", "aten::cumsum"),
        ("cuda_waits", "host-sync", "cudaDeviceSynchronize", None),
    ],
)
def test_findings_name_the_line_in_real_recordings(warptrace, program, finding, code, operator):
    first = warptrace.report(REAL / f"{program}-faulty.wtr")["findings"][0]
    assert (first["id"], first["where"][0]["operator"]) == (finding, operator)
    assert code in first["where"][0]["source"]


def test_the_readme_and_the_tutorial_show_the_examples_screen_as_it_is(warptrace):
    screen = warptrace.run("report", ROOT / "examples" / "image_classifier" / "before.wtr").stdout
    shown = " ".join(screen[screen.index("59 steps") : screen.index("Critical path")].split())
    for page in ["README.md", "docs/tutorial.md"]:
        assert shown in " ".join((ROOT / page).read_text().split())
