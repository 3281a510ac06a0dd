"""The monitor, against the stand-in NVML."""

import csv
import signal
import urllib.request

import pytest

from support.standins import app

QUICKLY = ["monitor", "--interval", "10ms"]


def rows_until(process, is_enough):
    rows = []
    for row in csv.DictReader(process.stdout):
        rows.append(row)
        if is_enough(rows):
            return rows
    raise AssertionError(process.stderr.read())


def test_a_pipe_gets_csv_as_it_goes_and_ctrl_c_a_summary(warptrace):
    process = warptrace.start(*QUICKLY)
    row = rows_until(process, lambda rows: rows[-1]["sm_activity_pct"])[-1]
    expected = {"util_pct": "75", "mem_used_mib": "1024", "power_w": "200.5", "fan_pct": ""}
    expected |= {"sm_activity_pct": "2.5", "throttle": "none", "name": 'Stand-in "GPU"'}
    assert {key: row[key] for key in expected} == expected
    process.send_signal(signal.SIGINT)
    summary = process.communicate()[1]
    assert process.returncode == 0
    assert all(words in summary for words in ["by the GPU's counter", "any kernel ran", "pid "])


def test_an_old_driver_and_a_stuck_slow_call(warptrace):
    warptrace.environment["STANDIN_NVML"] = "old,stuck"
    row = rows_until(warptrace.start(*QUICKLY), lambda rows: len(rows) == 30)[-1]
    assert (row["mem_used_mib"], row["pcie_rx_mb_s"], row["energy_j"]) == ("1100", "", "")


def test_memory_that_the_gpu_shares_with_the_cpu_stays_unknown(warptrace):
    warptrace.environment["STANDIN_NVML"] = "unified"
    row = rows_until(warptrace.start(*QUICKLY), lambda rows: len(rows) == 3)[-1]
    assert (row["util_pct"], row["mem_used_mib"], row["mem_total_mib"]) == ("75", "", "")
    steps = "init allocate:4096 launch:k:1:1200ms sync"
    report = warptrace.record(*app(steps), options=["--sample", "10ms"]).report
    (gpu,) = report["telemetry"]
    assert (gpu["util_pct"]["max"], gpu["mem_used_mib"], gpu["power_limit_w"]) == (75, None, None)
    assert [process["max_mem_used_mib"] for process in gpu["processes"]] == [None]
    peak = report["memory"]["at_peak"]
    assert (peak["live_bytes"], peak["context_bytes"], peak["other_process_bytes"]) == (
        4096,
        None,
        None,
    )


def test_a_lost_gpu_is_shown_and_the_other_goes_on(warptrace):
    warptrace.environment |= {"STANDIN_NVML": "lose", "STANDIN_GPUS": "90,90"}
    rows = rows_until(warptrace.start(*QUICKLY), lambda rows: len(rows) == 40)
    assert [(row["state"], row["util_pct"]) for row in rows[-2:]] == [("ok", "75"), ("lost", "")]


def test_only_the_chosen_metrics(warptrace):
    process = warptrace.start(*QUICKLY, "--metrics", "temp_c")
    row = rows_until(process, lambda rows: len(rows) == 5)[-1]
    assert (row["temp_c"], row["util_pct"], row["throttle"]) == ("61", "", "")
    assert "util_pct" in warptrace.run("monitor", "--metrics", "heat").stderr


@pytest.mark.parametrize("name", ["run.wtr", "run.csv"])
def test_a_file_survives_a_kill(warptrace, name):
    process = warptrace.start("monitor", "--interval", "1h", "-o", name)
    while '"samples"' not in warptrace.run("report", "--json", name).stdout:
        assert process.poll() is None
    process.kill()
    process.wait()
    (gpu,) = warptrace.report(name)["telemetry"]
    assert (gpu["power_w"]["max"], gpu["uuid"][:12]) == (200.5, "GPU-abcdef01")


def test_a_program_keeps_its_streams_and_status(warptrace):
    script = "cat; sleep 0.3; exit 7"
    result = warptrace.run(*QUICKLY, "-o", "run.wtr", "--", "sh", "-c", script, input="mine")
    assert (result.returncode, result.stdout, "utilisation" in result.stderr) == (7, "mine", True)
    report = warptrace.report("run.wtr")
    (gpu,) = report["telemetry"]
    assert (report["complete"], gpu["processes"][0]["max_mem_used_mib"]) == (True, 512)
    assert gpu["energy_j"] == pytest.approx(100 * gpu["duration_ns"] / 1e9, rel=0.4)


@pytest.mark.parametrize("name", ["run.wtr", "run.csv"])
def test_a_mistyped_program_costs_no_earlier_file(warptrace, name):
    warptrace.run("monitor", "-o", name, "--", "true")
    earlier = (warptrace.folder / name).read_bytes()
    assert warptrace.run("monitor", "-o", name, "--", "./absent").returncode == 125
    assert (warptrace.folder / name).read_bytes() == earlier


def test_it_replaces_no_csv_of_others(warptrace):
    (warptrace.folder / "mine.csv").write_text("a,b\n")
    assert warptrace.run("monitor", "-o", "mine.csv").returncode == 2
    assert (warptrace.folder / "mine.csv").read_text() == "a,b\n"


def test_without_nvml_it_says_why(warptrace):
    warptrace.environment["STANDIN_NVML"] = "broken"
    result = warptrace.run("monitor")
    assert (result.returncode, "reboot" in result.stderr) == (2, True)


def test_under_wsl_it_falls_back_on_windows(warptrace):
    program = warptrace.folder / "nvidia-smi.exe"
    lines = r"index, name, utilization.gpu [%%]\r\n0, RTX, 42 %%\r\n"
    program.write_text(f"#!/bin/sh\nprintf '{lines}'; sleep 2\n")
    program.chmod(0o755)
    path = f"{warptrace.folder}:{warptrace.environment['PATH']}"
    warptrace.environment |= {"STANDIN_NVML": "broken", "WSL_DISTRO_NAME": "a", "PATH": path}
    (row,) = rows_until(warptrace.start("monitor"), len)
    assert (row["name"], row["util_pct"]) == ("RTX", "42")


def test_prometheus_is_on_loopback_and_omits_what_is_unknown(warptrace):
    url = warptrace.start(*QUICKLY, "--prometheus", "0").stderr.readline().split()[-1]
    assert url.startswith("http://127.0.0.1:")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while "warptrace_process_memory_used_bytes{" not in (text := opener.open(url).read().decode()):
        pass
    assert 'name="Stand-in \\"GPU\\""} 0.75\n' in text
    assert "fan_speed_ratio{" not in text


def test_record_samples_the_gpu_that_cuda_used(warptrace):
    warptrace.environment |= {"STANDIN_NVML": "shuffled,throttled", "STANDIN_GPUS": "90,90"}
    run = warptrace.record(*app("init launch:k:1:400ms sync"), options=["--sample", "10ms"])
    (gpu,) = run.report["telemetry"]
    assert (gpu["gpu"], gpu["uuid"], gpu["util_pct"]["max"]) == (0, run.gpu["uuid"], 65)
    assert (run.gpu["multiprocessors"], run.report["findings"][0]["id"]) == (4, "throttled")
    assert warptrace.record(*app("init"), options=["--sample", "0s"]).report["telemetry"] == []


def test_throttling_is_priced_by_the_clock(warptrace):
    def findings(reason):
        text = "timestamp, index, clocks.sm, clocks_event_reasons.sw_thermal_slowdown\n"
        for second in range(10):
            state = f"1500, {reason}" if second >= 6 else "2000, Not Active"
            text += f"2021/10/16 11:05:0{second}.000, 0, {state}\n"
        (warptrace.folder / "log").write_text(text)
        return [(own["id"], own["saving_ns"]) for own in warptrace.report("log")["findings"]]

    assert (findings("Active"), findings("Not Active")) == ([("throttled", 10**9)], [])


@pytest.mark.parametrize(("first", "period_ms"), [("10:00:00.0", 500), ("07:00:00.0", 100)])
def test_the_period_of_a_file_with_three_samples(warptrace, first, period_ms):
    rows = [f"2026-01-01T{time}00Z,0,75\n" for time in [first, "10:00:00.5", "10:00:00.6"]]
    (warptrace.folder / "short.csv").write_text("".join(["time,gpu,util_pct\n", *rows]))
    assert warptrace.report("short.csv")["telemetry"][0]["period_ns"] == period_ms * 1_000_000


def listing_processes(warptrace):
    """The telemetry of a log that has been kept until it has them."""
    warptrace.start(*QUICKLY, "-o", "run.wtr")
    warptrace.wait_until(lambda run: any(gpu["processes"] for gpu in run.report["telemetry"]))
    return warptrace.report("run.wtr")["telemetry"][0]


def test_under_mig_the_instances_tell_memory_and_processes(warptrace):
    warptrace.environment["STANDIN_NVML"] = "mig"
    row = rows_until(warptrace.start(*QUICKLY), lambda rows: rows)[0]
    assert (row["mem_used_mib"], row["mem_total_mib"]) == ("2048", "16384")
    assert len(listing_processes(warptrace)["processes"]) == 1


def test_clients_of_mps_are_listed(warptrace):
    warptrace.environment["STANDIN_NVML"] = "mps"
    assert 4242 in [process["pid"] for process in listing_processes(warptrace)["processes"]]


@pytest.mark.parametrize(("clock", "found"), [(1400, []), (900, ["throttled"])])
def test_a_power_cap_is_a_finding_only_if_it_halves_the_clock(warptrace, clock, found):
    text = "timestamp, index, utilization.gpu, clocks.sm, clocks_event_reasons.sw_power_cap\n"
    for second in range(10):
        state = f"{clock}, Active" if second else "1980, Not Active"
        text += f"2021/10/16 11:05:0{second}.000, 0, 100, {state}\n"
    (warptrace.folder / "log").write_text(text)
    assert [own["id"] for own in warptrace.report("log")["findings"]] == found
