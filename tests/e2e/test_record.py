"""What ends up in a recording."""

import pytest

from support.standins import APP, app, library_path

MS = 1_000_000
GRAPH = (
    "push:set-up call:cuStreamBeginCapture_v2 push:layer launch:a:1:1ms:2 pop launch:b:1:1ms "
    "call:cuStreamEndCapture call:cuGraphInstantiate pop "
    "repeat:5 push:replay call:cuGraphLaunch pop done"
)


@pytest.mark.parametrize("cupti", ["cupti12", "cupti13"])
def test_kernels_copies_calls_and_ranges(warptrace, cupti):
    warptrace.environment["LD_LIBRARY_PATH"] = library_path("driver", cupti)
    run = warptrace.record(
        *app(
            "push:early init allocate:4096 upload:4096 free allocate:1024 domain-push:lib:work "
            "launch:_Z4spiny:1:200ms launch:_Z4spiny:2:200ms thread launch:other:3:200ms done join "
            "domain-pop:lib sync pop"
        )
    )
    assert (run.status, run.stdout, run.warnings, run.report["complete"]) == (0, "", {}, True)
    assert run.kernel_counts == {"spin": 2, "other": 1}
    gpu = run.gpu
    assert (gpu["max_concurrent_kernels"], gpu["kernel_sum_ns"], gpu["streams"]) == (3, 600 * MS, 4)
    assert gpu["uuid"] == "GPU-abcdef01-2300-0000-0000-000000000000"
    assert gpu["peak_memory_bytes"] == 4096
    assert [stream["kind"] for stream in gpu["by_stream"]] == ["default"] + 3 * ["non-blocking"]
    (copies,) = run.report["copies"]
    assert (copies["direction"], copies["host_memory"]) == ("host to device", "pageable")
    assert {name: row["kernels"] for name, row in run.rows("ranges").items()} == {
        "early": 3,
        "work": 3,
    }
    assert "cuCtxSetCurrent" not in run.rows("calls")
    assert f"CUPTI {cupti[-2:]}." in run.stderr
    assert "up to 3 at once" in run.stderr
    assert not list(warptrace.temporary.iterdir())


def test_every_record_of_a_busy_program_arrives_once(warptrace):
    threads = " ".join(
        f"thread repeat:40 launch:k{n}:{n}:8us:1000 sleep:5ms done done" for n in (1, 2, 3)
    )
    run = warptrace.record(*app(f"init launch:long:4:600ms {threads} join sync"))
    assert run.kernel_counts == {"k1": 40_000, "k2": 40_000, "k3": 40_000, "long": 1}
    assert (run.rows("calls")["cuLaunchKernel"]["count"], run.warnings) == (120_001, {})
    assert run.rows("kernels")["long"]["total_ns"] == 600 * MS


def test_graph_replays_belong_to_their_ranges(warptrace):
    run = warptrace.record(*app(f"init {GRAPH} sync"))
    times = {name: row["gpu_ns"] for name, row in run.rows("ranges").items()}
    assert (times, run.warnings) == ({"replay": 15 * MS, "layer": 10 * MS, "set-up": 0}, {})
    assert warptrace.report("run.wtr", "--range", "layer")["devices"][0]["kernels"] == 10


def test_whole_graphs(warptrace):
    run = warptrace.record(*app(f"init {GRAPH} sync"), options=["--graphs", "whole"])
    assert (run.gpu["whole_graphs"], run.gpu["kernels"], run.warnings) == (5, 0, {})
    assert run.gpu["busy_ns"] >= 15 * MS


@pytest.mark.parametrize(
    ("detail", "calls"),
    [
        ("none", set()),
        ("launches", {"cuLaunchKernel"}),
        ("all", {"cuLaunchKernel", "cuCtxSetCurrent"}),
    ],
)
def test_call_detail(warptrace, detail, calls):
    run = warptrace.record(*app("init launch:k:1:1us"), options=["--calls", detail])
    assert (set(run.rows("calls")), run.kernel_counts) == (calls, {"k": 1})


@pytest.mark.parametrize(
    ("name", "begin", "end"),
    [
        ("step", "push:step", "pop"),
        ("step", "start:step", "end"),
        ("profiler", "call:cuProfilerStart", "call:cuProfilerStop"),
    ],
)
@pytest.mark.parametrize("calls", ["launches", "none"])
def test_range_keeps_work_by_its_launch(warptrace, name, begin, end, calls):
    each = f"{begin} launch:in:1:1ms:2 {end} launch:out:1:1ms"
    steps = f"init launch:out:1:30ms repeat:3 {each} done sync"
    run = warptrace.record(*app(steps), options=["--range", name, "--calls", calls])
    assert (run.kernel_counts, run.warnings) == ({"in": 6}, {})


def test_range_that_opens_before_cuda_starts(warptrace):
    run = warptrace.record(*app("push:all init launch:k:1:1us pop"), options=["--range", "all"])
    assert run.kernel_counts == {"k": 1}


def test_range_that_never_comes(warptrace):
    run = warptrace.record(*app("init launch:k:1:1us"), options=["--range", "stpe"])
    assert "--range stpe" in run.warnings["empty-window"]


def test_delay_and_duration_let_the_program_finish(warptrace):
    steps = "init repeat:130 launch:k:1:1us sleep:20ms done say:finished"
    run = warptrace.record(*app(steps), options=["--delay", "700ms", "--duration", "500ms"])
    assert (run.stdout, run.warnings) == ("finished\n", {})
    assert 699 * MS <= run.gpu["start_ns"] < run.gpu["start_ns"] + run.gpu["span_ns"] <= 1250 * MS


def test_descendants_land_in_one_file(warptrace):
    forks = (
        "push:x fork init launch:forked:1:1us:10 done fork init launch:forked:1:1us:10 done wait"
    )
    background = '(sleep 0.3; "$0" init launch:late:1:1us) &'
    script = f'"$0" {forks}; RANK=3 "$0" init launch:spawned:1:1us:5; {background}'
    run = warptrace.record("sh", "-c", script, APP)
    assert run.kernel_counts == {"forked": 20, "spawned": 5, "late": 1}
    assert (len(run.report["processes"]), run.gpu["streams"], run.warnings) == (4, 4, {})
    assert [p["rank"] for p in run.report["processes"]].count(3) == 1


def test_fork_after_cuda_has_started(warptrace):
    run = warptrace.record(
        *app("init launch:k:1:1us:9 repeat:20 fork push:x pop exit:0 done done wait")
    )
    assert (run.status, run.kernel_counts, run.warnings) == (0, {"k": 9}, {})
    assert len(run.report["processes"]) == 1


def test_program_that_closes_every_file(warptrace):
    run = warptrace.record(*app("init launch:k:1:1us sleep:150ms close-files launch:k:1:1us"))
    assert run.kernel_counts == {"k": 2}


def test_drops_are_counted(warptrace):
    steps = "init launch:long:2:20s launch:k:1:1ns:9999 sleep:150ms _exit:0"
    run = warptrace.record(*app(steps), options=["--buffer-mib", "1", "--calls", "none"])
    dropped = 9999 - run.gpu["kernels"]
    assert dropped > 0
    assert f"dropped {dropped:,} records" in run.warnings["dropped-records"]


def test_ranges_that_are_never_popped(warptrace):
    run = warptrace.record(*app("init repeat:1100 push:leak done"))
    assert run.rows("ranges")["leak"]["count"] == 1024
    assert run.warnings["dropped-ranges"].startswith("76 ")


def test_names_cannot_steer_the_terminal(warptrace):
    run = warptrace.record(APP, "init", 'push:"\x1b]0;x\x07', "launch:\x1b[2J\n:1:1us")
    assert "\x1b" not in run.stderr
    assert run.kernel_counts == {"\x1b[2J\n": 1}


@pytest.mark.parametrize("options", [["--delay", "400ms"], ["--range", "replay"]])
def test_ranges_captured_before_the_window_still_apply(warptrace, options):
    steps = GRAPH.replace("repeat:5", "sleep:700ms repeat:5")
    run = warptrace.record(*app(f"init {steps} sync"), options=options)
    assert (run.rows("ranges")["layer"]["kernels"], run.warnings) == (10, {})


def test_range_that_opens_before_a_fork(warptrace):
    steps = "push:step fork init launch:in:1:1us pop launch:out:1:1us done wait pop"
    assert warptrace.record(*app(steps), options=["--range", "step"]).kernel_counts == {"in": 1}


def test_window_after_the_first_wait_on_a_stream(warptrace):
    steps = "init call:cuStreamSynchronize push:step launch:in:1:1us pop launch:out:1:1us"
    run = warptrace.record(*app(steps), options=["--range", "step"])
    assert (run.kernel_counts, set(run.rows("calls"))) == ({"in": 1}, {"cuLaunchKernel"})


def test_memory_is_held_until_its_process_ends(warptrace):
    hold = "init allocate:1000 launch:k:1:1us sync"
    run = warptrace.record(*app(f"fork {hold} sleep:900ms done fork sleep:300ms {hold} done wait"))
    assert run.gpu["peak_memory_bytes"] == 2000
