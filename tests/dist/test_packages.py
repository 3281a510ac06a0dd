"""What ./dev dist has made, unpacked away from the checkout."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.places import ROOT
from support.wine import WINE, Wine

PARTS = ["warptrace-agent", "libwarptrace-collector.so"]
WINDOWS_PARTS = ["warptrace-agent.exe", "warptrace-collector.dll"]
EXAMPLE = "share/warptrace/examples/conjugate_gradient/calls.wtr"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "warptrace")
SYSROOT = CACHE / "toolchain-gcc14-glibc2.17" / "x86_64-conda-linux-gnu" / "sysroot"


def output(*command: object, **more) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, timeout=120, **more)


def unpack(pattern: str, folder: Path) -> Path:
    (archive,) = (ROOT / "dist").glob(pattern)
    shutil.unpack_archive(archive, folder)
    (top,) = folder.glob("warptrace-*")
    return top


@pytest.fixture(scope="module")
def linux(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return unpack("*-linux-x86_64.tar.gz", tmp_path_factory.mktemp("linux"))


@pytest.fixture(scope="module")
def windows(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return unpack("*-windows-x86_64.zip", tmp_path_factory.mktemp("windows"))


def test_each_holds_the_parts_for_both_systems_and_the_licences(linux, windows):
    ours, theirs = linux / "lib" / "warptrace", windows / "lib" / "warptrace"
    for name in PARTS:
        assert (ours / name).read_bytes() == (theirs / "linux-x86_64" / name).read_bytes()
    for name in WINDOWS_PARTS:
        assert (theirs / name).read_bytes() == (ours / "windows-x86_64" / name).read_bytes()
    for top in [linux, windows]:
        licences = {path.stem for path in top.glob("share/doc/warptrace/licences/*")}
        assert {"zstd", "zlib", "sqlite", "xxhash", "boost", "mingw-w64", "pci-ids", "GPL-3"} <= licences


def test_linux_needs_nothing_but_glibc_2_17(linux):
    for path in [linux / "bin/warptrace", *(linux / "lib/warptrace" / name for name in PARTS)]:
        dynamic = output("readelf", "--dynamic", "--version-info", path)
        needed = {name.split(".")[0] for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic)}
        assert needed <= {"libc", "libm", "libdl", "libpthread", "librt", "ld-linux-x86-64"}
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", dynamic))) <= 17
        assert not re.search(r"R(UN)?PATH", dynamic)


def test_it_reports_and_records_in_a_chroot_with_glibc_2_17(linux, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("this machine has no user namespaces")
    shutil.copytree(
        SYSROOT / "lib64", tmp_path / "lib64", ignore=shutil.ignore_patterns("*.a", "*/")
    )
    shutil.copytree(linux, tmp_path / "opt")
    for name in ["proc", "tmp"]:
        (tmp_path / name).mkdir()

    def inside(*arguments: str) -> str:
        script = f'mount --rbind /proc {tmp_path}/proc && exec chroot {tmp_path} "$@"'
        environment = {"PATH": f"{os.defpath}:/usr/sbin"}
        return output("unshare", "-rm", "sh", "-c", script, "sh", *arguments, env=environment)

    program = "/opt/bin/warptrace"
    assert "version 2.17" in inside("/lib64/libc.so.6")
    assert inside(program, "report", f"/opt/{EXAMPLE}") == output(
        linux / "bin/warptrace", "report", linux / EXAMPLE
    ).replace(str(linux), "/opt")
    recorded = inside(program, "record", "-q", "-o", "/tmp/run.wtr", "--", program, "--version")
    assert recorded.startswith("warptrace ")
    assert '"complete": true' in inside(program, "report", "--json", "/tmp/run.wtr")


def test_the_debian_package_holds_the_same_files(linux, tmp_path):
    (package,) = (ROOT / "dist").glob("*.deb")
    output("dpkg-deb", "--extract", package, tmp_path)
    assert output("diff", "--recursive", linux, tmp_path / "usr") == ""
    assert output("dpkg-deb", "--field", package, "Depends").strip() == "libc6 (>= 2.17)"


def test_windows_needs_only_its_own_libraries_and_reports_the_same(linux, windows, tmp_path):
    for path in [*windows.glob("bin/*"), *windows.glob("lib/warptrace/warptrace-*")]:
        imports = re.findall(r"DLL Name: (\S+)", output("x86_64-w64-mingw32-objdump", "-p", path))
        assert imports and not [name for name in imports if name.startswith(("lib", "zlib"))]
    with contextlib.closing(Wine(tmp_path / "wine")) as wine:
        environment = {**os.environ, **wine.environment}
        arguments = ["report", "--json", EXAMPLE]
        theirs = output(WINE, "bin/warptrace.exe", *arguments, cwd=windows, env=environment)
    assert theirs == output("bin/warptrace", *arguments, cwd=linux)
