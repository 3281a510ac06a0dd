"""debug on Windows targets, under Wine, with a program that has a PDB as MSVC's would."""

import json
import subprocess

import pytest

SOURCE = r"""#define IMPORT __declspec(dllimport)
IMPORT void* LoadLibraryA(const char*);
IMPORT void* GetProcAddress(void*, const char*);
IMPORT void ExitProcess(unsigned);
typedef int (*Call)();
void launch_it(void* driver) {
  long long nanoseconds = 1000;
  void* arguments = &nanoseconds;
  Call launch = (Call)GetProcAddress(driver, "cuLaunchKernel");
  launch("bad_kernel", 1, 1, 1, 1, 1, 1, 0, (void*)0, &arguments, (void*)0);
}
void write_to(int* address) {
  *address = 1;
}
void mainCRTStartup(void) {
  if (ON_HOST) write_to(0);
  void* driver = LoadLibraryA("nvcuda.dll");
  ((Call)GetProcAddress(driver, "cuInit"))(0);
  launch_it(driver);
  ExitProcess(4);
}
"""


def crash(laptop, box, on_host):
    (laptop.folder / "app.c").write_text(SOURCE)
    for command in [
        f"clang --target=x86_64-pc-windows-msvc -w -g -gcodeview -DON_HOST={on_host:d} -c app.c",
        "lld-link /debug /subsystem:console /nodefaultlib /pdbaltpath:C:/elsewhere/app.pdb app.o"
        " /usr/x86_64-w64-mingw32/lib/libkernel32.a",
    ]:
        subprocess.run(command.split(), cwd=laptop.folder, check=True)
    result = laptop.run("debug", "--crash", "--json", *box.options(), "./app.exe")
    print(result.stderr)
    report = json.loads(result.stderr.splitlines()[-1])
    frames = [(frame["function"], frame["line"]) for frame in report["host_stack"]]
    return result.returncode, report, frames


def test_a_gpu_fault_has_its_launchs_stack(laptop, cmd_box):
    status, report, frames = crash(laptop, cmd_box, on_host=False)
    assert (status, report["kernel"], report["error"]) == (
        4,
        "bad_kernel",
        "cudaErrorIllegalAddress",
    )
    assert frames[:2] == [("launch_it", 10), ("mainCRTStartup", 19)]


def test_a_crash_in_host_code_has_its_stack(laptop, cmd_box):
    status, report, frames = crash(laptop, cmd_box, on_host=True)
    assert (status, report["kernel"], report["error"]) == (139, None, "STATUS_ACCESS_VIOLATION")
    assert (report["file"][-5:], report["line"]) == ("app.c", 13)
    assert frames[:2] == [("write_to", 13), ("mainCRTStartup", 16)]


@pytest.mark.parametrize("box", ["cmd_box", "wsl_box"])
def test_a_healthy_program_keeps_its_arguments_and_status(laptop, request, box):
    target = request.getfixturevalue(box)
    program = [*target.app("init launch:good:1:1ms sync echo"), 'a "b"', "é\\"]
    result = laptop.run("debug", "--crash", *target.options(), *program)
    assert (result.returncode, result.stdout.splitlines()) == (0, ['[a "b"]', "[é\\]"])
    assert "no GPU fault in 1 operation" in result.stderr


def test_live_debugging_is_refused_with_what_works(laptop, cmd_box):
    result = laptop.run("debug", *cmd_box.options(), "app.exe")
    assert result.returncode == 125
    assert "--crash -- app.exe\n" in result.stderr and "--wsl -- PROGRAM\n" in result.stderr
    assert "no cuda-gdb for native" in laptop.run("doctor", *cmd_box.options()).stdout
