"""What ./dev dist has made."""

import os
import shutil
import subprocess
from pathlib import Path

from support.places import ROOT

ARM_BUILD = ROOT / "build" / "dist-arm"
ON_ARM = ROOT / "tests" / "support" / "arm.sh"
EXAMPLE = "share/warptrace/examples/conjugate_gradient/calls.wtr"


def output(*command: object, timeout: int = 300, **more) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, timeout=timeout, **more)


def package(pattern: str) -> Path:
    (only,) = (ROOT / "dist").glob(pattern)
    return only


def unpack(pattern: str, folder: Path) -> Path:
    shutil.unpack_archive(package(pattern), folder)
    (top,) = folder.glob("warptrace-*")
    return top


def sysroot(preset: str, cpu: str) -> Path:
    """With glibc 2.17."""
    return (ROOT / "build" / f"{preset}-toolchain" / f"{cpu}-conda-linux-gnu/sysroot").resolve()


def arm_environment() -> dict[str, str]:
    standins = [ARM_BUILD / "standin" / name for name in ["driver", "cupti13"]]
    return {
        "QEMU_LD_PREFIX": str(sysroot("dist-arm", "aarch64")),
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, standins)),
    }
