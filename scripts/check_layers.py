"""Checks how the folders of src/ fit together.

None may include one that its CMakeLists.txt does not let it use, and no two headers may define a
type of one name: the linker would silently mix their members.
"""

import re
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "src"


def may_use(layer: str) -> set[str]:
    declared = re.search(r"USES([^)]*)", (SOURCES / layer / "CMakeLists.txt").read_text())
    direct = re.findall(r"\bwt_(\w+)", declared[1] if declared else "")
    return {layer}.union(*map(may_use, direct))


def forbidden_includes() -> list[str]:
    return [
        f"{path.relative_to(SOURCES.parent)}: src/{folder.name} may not use src/{used}"
        for folder in SOURCES.iterdir()
        if folder.is_dir()
        for path in [*folder.rglob("*.h"), *folder.rglob("*.cpp")]
        for used in set(re.findall(r'#include "(\w+)/', path.read_text())) - may_use(folder.name)
    ]


def types_defined_twice() -> list[str]:
    headers: dict[str, list[str]] = {}
    for path in sorted(SOURCES.rglob("*.h")):
        pattern = r"^namespace ([\w:]+) \{|^(?:class|struct|enum class) (\w+)(?: :.*)? \{"
        namespace = ""
        for opened, name in re.findall(pattern, path.read_text(), re.MULTILINE):
            namespace = opened or namespace
            if name:
                place = str(path.relative_to(SOURCES.parent))
                headers.setdefault(f"{namespace}::{name}", []).append(place)
    return [f"{name} is in {' and '.join(at)}" for name, at in headers.items() if len(at) > 1]


def main() -> int:
    faults = forbidden_includes() + types_defined_twice()
    print(*faults, sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
