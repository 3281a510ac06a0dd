"""Runs clang-tidy on source files with the right flags: tidy.py CLANG_TIDY FILE...

Most of its time goes into headers, so the sources of one library are checked together. What has
passed is not checked again until it, a header of ours that it includes, or the settings change.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "warptrace", "tidy")


@dataclass(frozen=True)
class Compilation:
    target: str
    flags: tuple[str, ...]


def compiled_in(build: Path, *more_flags: str) -> dict[Path, Compilation]:
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        # COMPILER FLAG... -o .../TARGET.dir/OBJECT -c SOURCE
        _, *flags, _, output, _, _ = shlex.split(entry["command"])
        target = f"{build.name}-{Path(output.partition('.dir/')[0]).name}"
        found[Path(entry["file"]).resolve()] = Compilation(target, (*flags, *more_flags))
    return found


def windows_flags() -> list[str]:
    compiler = ["x86_64-w64-mingw32-g++-posix", "-print-file-name=include/c++"]
    headers = subprocess.check_output(compiler, text=True).strip()
    folders = [headers, f"{headers}/x86_64-w64-mingw32"]
    return ["--target=x86_64-w64-mingw32", *(f"-isystem{folder}" for folder in folders)]


def flags_outside_the_build(source: Path) -> list[str] | None:
    """None if the file needs the CUDA toolkit and there is none."""
    flags = ["-std=c++20", f"-I{ROOT}/src", f"-I{ROOT}/tests"]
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


def join(sources: list[Path], digest: str) -> Path:
    """Clang's analyser looks into included sources only if the file is named like this."""
    joined = ROOT / "build" / "lint" / f"UnifiedSource-{digest}.cpp"
    waiver = "NOLINT(bugprone-suspicious-include)"
    joined.write_text("".join(f'#include "{source}"  // {waiver}\n' for source in sources))
    return joined


def check(tool: str, compilation: Compilation, sources: list[Path]) -> bool:
    inputs = {Path(__file__), ROOT / ".clang-tidy", ROOT / "cmake" / "settings.cmake"}
    for source in sources:
        with_headers(source, inputs)
    contents = [tool.encode(), compilation.target.encode(), *map(Path.read_bytes, sorted(inputs))]
    stamp = PASSED / hashlib.sha256(b"\0".join(contents)).hexdigest()
    if stamp.exists():
        return True
    file = sources[0] if len(sources) == 1 else join(sources, stamp.name[:16])
    command = [tool, "--quiet", str(file), "--", *compilation.flags]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def main(tool: str, *files: str) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    built = compiled_in(ROOT / "build" / "windows-lint", *windows_flags())
    built |= compiled_in(ROOT / "build" / "lint")
    groups: defaultdict[Compilation, list[Path]] = defaultdict(list)
    for source in (Path(file).resolve() for file in files if not file.endswith(".h")):
        if source in built:
            groups[built[source]].append(source)
        elif flags := flags_outside_the_build(source):
            groups[Compilation(str(source.relative_to(ROOT)), tuple(flags))].append(source)
        else:
            print(f"skipped {source.relative_to(ROOT)}: it needs the CUDA toolkit")
    largest_first = sorted(groups, key=lambda compilation: -len(groups[compilation]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(
            pool.map(partial(check, tool), largest_first, [groups[key] for key in largest_first])
        )
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
