"""Compiles the programs that GPU tests and benchmarks run."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from support.places import ROOT

PROGRAMS = ROOT / "tests" / "gpu" / "programs"


def nvcc() -> Path:
    return Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve()


def compiled(source: Path, *flags: str) -> Path:
    """Builds `source` unless it has been built from the same text before."""
    inputs = [source, *sorted(source.parent.glob("*.h"))]
    text = b"".join(path.read_bytes() for path in inputs) + " ".join(flags).encode()
    digest = hashlib.sha256(text).hexdigest()[:8]
    output = ROOT / "build" / "gpu" / digest / source.stem
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        architecture = os.environ.get("CUDA_ARCH", "native")
        command = [str(nvcc()), "-O2", "-std=c++20", f"-arch={architecture}", str(source)]
        subprocess.run([*command, "-o", str(output), *flags], check=True)
    return output


def program(name: str, *flags: str) -> Path:
    return compiled(PROGRAMS / f"{name}.cu", *flags)


def solver() -> Path:
    source = ROOT / "examples" / "conjugate_gradient" / "solver.cu"
    return compiled(source, "-lcublas", "-lcusparse")
