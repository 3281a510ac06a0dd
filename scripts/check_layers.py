"""Fails if a folder of src/ includes one that its CMakeLists.txt does not let it use."""

import re
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "src"


def may_use(layer: str) -> set[str]:
    declared = re.search(r"USES([^)]*)", (SOURCES / layer / "CMakeLists.txt").read_text())
    direct = re.findall(r"\bwt_(\w+)", declared[1] if declared else "")
    return {layer}.union(*map(may_use, direct))


def main() -> int:
    faults = [
        f"{path.relative_to(SOURCES.parent)}: src/{folder.name} may not use src/{used}"
        for folder in SOURCES.iterdir()
        if folder.is_dir()
        for path in [*folder.rglob("*.h"), *folder.rglob("*.cpp")]
        for used in set(re.findall(r'#include "(\w+)/', path.read_text())) - may_use(folder.name)
    ]
    print(*faults, sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
