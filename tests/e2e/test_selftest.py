import pytest


def test_passes_and_saves_its_recording(warptrace):
    result = warptrace.run("selftest", "-o", "run.wtr")
    assert (result.returncode, result.stdout.count("  ok  ")) == (0, 2)
    assert "Stand-in GPU, compute capability 9.0" in result.stdout
    report = warptrace.report("run.wtr")
    assert report["devices"][0]["max_concurrent_kernels"] == 3
    assert len(report["copies"]) == 4


def test_a_busy_host_is_no_fault_of_the_gpu(warptrace):
    warptrace.environment["STANDIN_FAULT"] = "busy-host"
    result = warptrace.run("selftest")
    assert (result.returncode, result.stdout.count("  ok  ")) == (0, 2), result.stdout


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("sums", "1 of 1,000,003 sums are wrong"),
        ("serial", "did not run at once"),
        ("no-gpu", "sees no GPU"),
    ],
)
def test_fails_on_a_faulty_machine(warptrace, fault, words):
    warptrace.environment["STANDIN_FAULT"] = fault
    result = warptrace.run("selftest")
    assert result.returncode == 1
    assert words in result.stdout + result.stderr
