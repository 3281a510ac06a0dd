"""Each failure gives one message with its cause and its fix."""

import ctypes
import resource
import shutil

import pytest

from support.standins import APP, STANDIN, app, library_path

WORK = "init launch:k:1:1us say:ran exit:5"
# The middle takes several times the 20 kB that the tests leave room for.
LONG_WORK = (
    "init launch:early:1:1us sleep:400ms repeat:40 launch:k:1:100ns:5000 sleep:10ms done "
    "repeat:2 sleep:300ms launch:late:1:1us done say:ran exit:5"
)


def has_real_driver():
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def flat(text):
    return " ".join(text.split())


@pytest.mark.skipif(has_real_driver(), reason="this machine has a real driver")
def test_no_driver(warptrace):
    del warptrace.environment["LD_LIBRARY_PATH"]
    run = warptrace.record("sh", "-c", "echo ran; exit 5")
    assert (run.status, run.stdout, set(run.warnings)) == (5, "ran\n", {"no-driver"})
    assert flat(run.stderr).count("no NVIDIA driver") == 1
    result = warptrace.run("selftest")
    assert (result.returncode, "no NVIDIA driver" in result.stderr) == (1, True)


def test_program_that_never_uses_cuda(warptrace):
    run = warptrace.record(*app("push:x pop"))
    assert (run.status, run.report["devices"], set(run.warnings)) == (0, [], {"no-cuda"})


@pytest.mark.parametrize(
    ("machine", "cupti", "cause", "fix"),
    [
        (
            {"STANDIN_DRIVER": "12040"},
            "cupti13",
            "driver supports CUDA 12.4",
            "nvidia-cuda-cupti-cu12",
        ),
        ({"STANDIN_DRIVER": "11080"}, "cupti12", "driver supports CUDA 11.8", "525 or later"),
        ({"STANDIN_GPUS": "120"}, "cupti12", "too old for a GPU", "nvidia-cuda-cupti==13"),
        (
            {"STANDIN_GPUS": "107"},
            "cupti13",
            "too old for a GPU",
            "--upgrade 'nvidia-cuda-cupti==13",
        ),
        ({"STANDIN_GPUS": "61"}, "cupti13", "no longer supports", "nvidia-cuda-cupti-cu12"),
        ({"STANDIN_CUPTI": "refuses"}, "cupti13", "NOT_INITIALIZED", "pip install"),
    ],
)
def test_no_fitting_cupti(warptrace, machine, cupti, cause, fix):
    warptrace.environment.update(machine)
    run = warptrace.record(*app(WORK), options=["--cupti", STANDIN / cupti])
    assert (run.status, run.stdout, set(run.warnings)) == (5, "ran\n", {"no-cupti"})
    assert flat(run.stderr).count(cause) == flat(run.stderr).count(fix) == 1


def test_search_goes_on_to_a_cupti_that_fits(warptrace):
    wheel = warptrace.folder / "venv/lib/python3.12/site-packages/nvidia/cuda_cupti/lib"
    wheel.mkdir(parents=True)
    shutil.copy(STANDIN / "cupti12/libcupti.so.12", wheel)
    warptrace.environment.update(STANDIN_DRIVER="12040", VIRTUAL_ENV=str(warptrace.folder / "venv"))
    run = warptrace.record(*app(WORK))
    assert run.report["processes"][0]["cupti_path"] == str(wheel / "libcupti.so.12")
    assert run.kernel_counts == {"k": 1}


def test_gpus_of_very_different_ages(warptrace):
    warptrace.environment["STANDIN_GPUS"] = "61,120"
    assert warptrace.record(*app(WORK)).kernel_counts == {"k": 1}


def record_with_own_cupti(warptrace, steps):
    return warptrace.record("env", f"LD_PRELOAD={STANDIN}/cupti12/libcupti.so.12", *app(steps))


def test_the_programs_own_cupti_comes_first(warptrace):
    warptrace.environment["LD_LIBRARY_PATH"] = library_path("driver", "cupti13")
    assert record_with_own_cupti(warptrace, WORK).report["processes"][0]["cupti_version"] == "12.2"


def test_program_that_starts_its_own_profiler_later(warptrace):
    run = record_with_own_cupti(warptrace, "init subscribe launch:k:1:1us")
    assert (run.stdout, run.kernel_counts) == ("subscribe gave 39\n", {"k": 1})
    assert "(standin-app)" in run.warnings["other-profiler"]
    assert "warptrace recorded" in run.warnings["other-profiler"]


def test_program_that_starts_its_own_profiler_first(warptrace):
    run = record_with_own_cupti(warptrace, "subscribe init launch:k:1:1us")
    assert (run.status, run.stdout) == (0, "subscribe gave 0\n")
    assert flat(run.stderr).count("had CUPTI first") == 1


def test_another_injected_tool(warptrace):
    warptrace.environment["CUDA_INJECTION64_PATH"] = "/opt/other.so"
    assert "/opt/other.so" in warptrace.record(*app(WORK)).warnings["other-injector"]


def test_launches_without_kernel_records(warptrace):
    warptrace.environment["STANDIN_CUPTI"] = "silent"
    assert set(warptrace.record(*app(WORK)).warnings) == {"no-kernel-records"}


@pytest.mark.parametrize(
    ("program", "content", "mode", "words"),
    [
        ("nowhere", None, 0, "no such program"),
        ("tool", "#!/bin/sh\n", 0o755, "Write ./tool"),
        ("./tool", "#!/bin/sh\n", 0o644, "chmod +x"),
        ("./tool", "#!/bin/sh\r\n", 0o755, "#! line"),
    ],
)
def test_program_that_cannot_start_costs_no_file(warptrace, program, content, mode, words):
    if content:
        (warptrace.folder / "tool").write_bytes(content.encode())
        (warptrace.folder / "tool").chmod(mode)
    (warptrace.folder / "old.wtr").write_text("yesterday")
    for output in [[], ["-o", "old.wtr"], ["-o", "new.wtr"]]:
        result = warptrace.run("record", *output, "--", program)
        assert (result.returncode, result.stderr.count("\n")) == (125, 1)
        assert words in result.stderr
    assert [path.read_text() for path in warptrace.folder.glob("*.wtr")] == ["yesterday"]


@pytest.mark.parametrize("output", ["missing/run.wtr", ".", "train.py", "-", "/dev/stdout"])
def test_unwritable_output_stops_before_the_program_starts(warptrace, output):
    (warptrace.folder / "train.py").write_text("precious")
    result = warptrace.run("record", "-o", output, "--", *app(WORK))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (125, "", 1)
    assert (warptrace.folder / "train.py").read_text() == "precious"


def test_new_names_never_overwrite(warptrace):
    (warptrace.folder / "warptrace-7.wtr").write_text("old")
    assert "warptrace report warptrace-8.wtr" in warptrace.run("record", APP).stderr
    assert (warptrace.folder / "warptrace-7.wtr").read_text() == "old"


def test_two_recorders_cannot_share_a_file(warptrace):
    first = warptrace.start_recording("sh", "-c", "echo ready; cat")
    first.stdout.readline()
    second = warptrace.run("record", "-o", "run.wtr", "true")
    assert (second.returncode, "another warptrace" in second.stderr) == (125, True)
    assert warptrace.finish(first).report["complete"]


def test_output_disk_that_is_full_from_the_start(warptrace):
    result = warptrace.run("record", "-o", "/dev/full", "--", *app(LONG_WORK))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (5, "ran\n", 1)
    assert "No space left" in result.stderr


def test_output_disk_that_fills_up(warptrace):
    def limit_the_recorder_alone():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))

    command = ["sh", "-c", 'ulimit -S -f unlimited; exec "$@"', "sh", *app(LONG_WORK)]
    run = warptrace.record(*command, preexec_fn=limit_the_recorder_alone)
    assert (run.status, run.stdout, run.stderr.count("the program runs on")) == (5, "ran\n", 1)
    assert ("early" in run.kernel_counts, "late" in run.kernel_counts) == (True, False)
    assert (run.report["complete"], "cut" in run.warnings) == (False, True)


def test_temporary_disk_that_fills_up(warptrace):
    run = warptrace.record("sh", "-c", 'ulimit -f 40; exec "$@"', "sh", *app(LONG_WORK))
    assert (run.status, run.stdout) == (5, "ran\n")
    assert run.gpu["kernels"] < 200_000
    assert {"early", "late"} <= set(run.kernel_counts), "recording goes on once there is room"
    assert "TMPDIR" in run.warnings["spool-failed"]
    assert "dropped-records" in run.warnings


def test_temporary_folder_that_is_cleared(warptrace):
    run = warptrace.record("sh", "-c", 'rm -rf "${TMPDIR:?}"/*; exec "$@"', "sh", *app(WORK))
    assert (run.status, set(run.warnings)) == (5, {"spool-failed"})


def test_unusable_temporary_folder(warptrace):
    warptrace.environment["TMPDIR"] = "/nonexistent"
    result = warptrace.run("record", APP)
    assert (result.returncode, "TMPDIR" in result.stderr) == (125, True)


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "recrod",
        "record",
        "record --delay 5 true",
        "record --duration 0 true",
        "record --graphs some true",
        "record --cupti /nonexistent true",
        "record --dealy 1s true",
        "report",
        "report --jsno a.wtr",
        "report --from 2s --to 1s a.wtr",
        "selftest extra",
    ],
)
def test_wrong_usage(warptrace, arguments):
    result = warptrace.run(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr


def test_one_silent_process_does_not_hide_among_the_others(warptrace):
    script = 'for i in 1 2 3 4 5; do "$@"; done; STANDIN_CUPTI=silent "$@"'
    run = warptrace.record("sh", "-c", script, "sh", *app("init launch:k:1:1us:10"))
    assert run.warnings["no-kernel-records"].startswith("10 of 10 ")


def test_output_that_the_program_removes(warptrace):
    result = warptrace.run("record", "-o", "run.wtr", "rm", "run.wtr")
    assert (result.returncode, "was removed" in result.stderr) == (0, True)
