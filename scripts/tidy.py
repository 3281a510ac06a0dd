"""Runs clang-tidy on each source file with the right flags: tidy.py CLANG_TIDY FILE...

A file that passed is not checked again until it, a project header that it includes, or the
configuration changes.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "warptrace", "tidy")


def compiled_in(build: Path) -> set[Path]:
    commands = json.loads((build / "compile_commands.json").read_text())
    return {Path(command["file"]).resolve() for command in commands}


NATIVE = compiled_in(ROOT / "build" / "lint")
WINDOWS = compiled_in(ROOT / "build" / "windows-lint")


def flags_for(source: Path) -> list[str] | None:
    """None if the file needs the CUDA toolkit and there is none."""
    if source in NATIVE:
        return ["-p", str(ROOT / "build" / "lint")]
    if source in WINDOWS:
        compiler = ["x86_64-w64-mingw32-g++-posix", "-print-file-name=include/c++"]
        headers = subprocess.check_output(compiler, text=True).strip()
        folders = [headers, f"{headers}/x86_64-w64-mingw32"]
        return [
            "-p",
            str(ROOT / "build" / "windows-lint"),
            *(f"--extra-arg=-isystem{f}" for f in folders),
        ]

    flags = ["--", "-std=c++20", f"-I{ROOT}/src", f"-I{ROOT}/tests"]
    if source.suffix != ".cu" and not re.search(r"#include <(cu|nv)\w*\.h>", source.read_text()):
        return flags
    toolkit = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1]
    header = "nvml.h" if "#include <nvml.h>" in source.read_text() else "cuda.h"
    if not (toolkit / "include" / header).exists():
        return None
    flags += [
        f"-isystem{toolkit}/{path}" for path in ["include", "include/cccl", "extras/CUPTI/include"]
    ]
    if source.suffix == ".cu":
        flags += ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-nocudalib"]
    return flags


def with_headers(source: Path, found: set[Path]) -> set[Path]:
    found.add(source)
    for name in re.findall(r'#include "([^"]+)"', source.read_text()):
        for folder in [source.parent, ROOT / "src", ROOT / "tests"]:
            if (folder / name).exists() and folder / name not in found:
                with_headers(folder / name, found)
    return found


def check(tool: str, source: Path) -> bool:
    flags = flags_for(source)
    if flags is None:
        print(f"skipped {source.relative_to(ROOT)}: it needs the CUDA toolkit")
        return True
    settings = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
    inputs = [*sorted(with_headers(source, set())), *filter(Path.exists, settings)]
    inputs += [Path(__file__), ROOT / "cmake" / "settings.cmake"]
    digest = hashlib.sha256(b"\0".join([tool.encode(), *map(Path.read_bytes, inputs)]))
    stamp = PASSED / digest.hexdigest()
    if stamp.exists():
        return True
    result = subprocess.run([tool, "--quiet", source, *flags], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def main(tool: str, *files: str) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    sources = [Path(file).resolve() for file in files if not file.endswith(".h")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(partial(check, tool), sources))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
