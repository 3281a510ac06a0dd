"""The ways to run a workload: bare, under warptrace, and under each peer."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from support import cuda_programs
from support.places import ROOT, WARPTRACE


@dataclass
class Launch:
    command: list[str]
    # Given what the run printed, how many kernels the capture holds. None: there is no capture.
    count_kernels: Callable[[str], int] | None = None
    environment: dict[str, str] = field(default_factory=dict)
    capture: Path | None = None  # of warptrace

    def start(self, new_group: bool = False) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            self.command,
            env={**os.environ, **self.environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=new_group,
        )

    def finish(self, process: "subprocess.Popen[str]") -> str:
        output = process.communicate()[0]
        if process.returncode != 0:
            raise RuntimeError(f"{self.command} failed:\n{output[-2000:]}")
        return output

    def run(self) -> str:
        return self.finish(self.start())


Tool = Callable[[list[str]], Launch]

SCRATCH = tempfile.TemporaryDirectory(prefix="warptrace-bench-")


def new_path(name: str) -> str:
    return str(Path(tempfile.mkdtemp(dir=SCRATCH.name), name))


def figure(name: str, output: str) -> float:
    match = re.search(rf"\b{name} ([\d.]+)", output)
    if match is None:
        raise RuntimeError(f"no {name} in:\n{output[-2000:]}")
    return float(match[1])


def printed_count(output: str) -> int:
    return int(figure("kernels", output))


def report_of(path: str) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(Launch([str(WARPTRACE), "report", "--json", path]).run())
    for warning in report["warnings"]:
        if warning["id"] != "lost-starts":
            raise RuntimeError(f"the recording has warnings: {report['warnings']}")
        print(warning["message"])
    return report


def bare(workload: list[str]) -> Launch:
    return Launch(workload)


def warptrace(workload: list[str], path: str | None = None, stacks: str | None = None) -> Launch:
    output = path or new_path("run.wtr")
    options = ["--stacks", stacks] if stacks else []
    return Launch(
        [str(WARPTRACE), "record", "-o", output, *options, "--", *workload],
        lambda _: sum(device["kernels"] for device in report_of(output)["devices"]),
        capture=Path(output),
    )


def with_stacks(stacks: str) -> Tool:
    return lambda workload: warptrace(workload, stacks=stacks)


def floor(workload: list[str]) -> Launch:
    toolkit = cuda_programs.nvcc().parents[1]
    cupti = toolkit / "extras" / "CUPTI"
    flags = ["-shared", "-Xcompiler=-fPIC", "--cudart=none", f"-I{cupti}/include", "-lcupti"]
    flags += [f"-L{cupti}/lib64", f"-Xlinker=-rpath={cupti}/lib64:{toolkit}/lib64"]
    library = cuda_programs.compiled(ROOT / "bench" / "cupti_floor.cpp", *flags)
    return Launch(workload, printed_count, {"CUDA_INJECTION64_PATH": str(library)})


def find_nsys() -> str | None:
    """Nsight Compute ships a copy too."""
    bundled = sorted(Path("/opt/nvidia").glob("nsight-compute/*/host/target-linux-x64/nsys"))
    return shutil.which("nsys") or (str(bundled[-1]) if bundled else None)


def nsys_export(stem: str) -> int:
    if not Path(f"{stem}.nsys-rep").exists():
        raise RuntimeError("nsys wrote no report. Nsight Compute's copy needs libdw1 and libelf1.")
    export = [str(find_nsys()), "export", "-t", "sqlite", "-o", f"{stem}.sqlite"]
    Launch([*export, f"{stem}.nsys-rep"]).run()
    database = sqlite3.connect(f"{stem}.sqlite")
    (count,) = database.execute("select count(*) from CUPTI_ACTIVITY_KIND_KERNEL").fetchone()
    database.close()
    return int(count)


def nsys_with_stacks(workload: list[str]) -> Launch:
    launch = nsys(workload)
    launch.command.insert(2, "--python-sampling=true")
    return launch


def nsys(workload: list[str], path: str | None = None) -> Launch:
    """At its leanest setting that still records every kernel."""
    stem = path or new_path("run")
    lean = ["-t", "cuda,nvtx", "-s", "none", "--cpuctxsw=none", "--cuda-graph-trace=node"]
    return Launch(
        [str(find_nsys()), "profile", *lean, "-o", stem, *workload], lambda _: nsys_export(stem)
    )
