"""The archives and the Debian packages."""

import contextlib
import os
import re
import subprocess

import pytest

from support.packages import EXAMPLE, output, package, sysroot
from support.standins import STANDIN
from support.wine import WINE, Wine

PARTS = ["warptrace-agent", "libwarptrace-collector.so"]
WINDOWS_PARTS = ["warptrace-agent.exe", "warptrace-collector.dll"]


def test_each_holds_the_parts_for_all_platforms_and_the_licences(linux, arm, windows):
    tops = {"linux-x86_64": linux, "linux-aarch64": arm, "windows-x86_64": windows}
    for platform, top in tops.items():
        for name in WINDOWS_PARTS if top == windows else PARTS:
            own = (top / "lib/warptrace" / name).read_bytes()
            for other in set(tops.values()) - {top}:
                assert (other / "lib/warptrace" / platform / name).read_bytes() == own
        licences = {path.stem for path in top.glob("share/doc/warptrace/licences/*")}
        assert {"zstd", "zlib", "sqlite", "xxhash", "boost", "mingw-w64", "pci-ids", "GPL-3"} <= licences


@pytest.mark.parametrize(("name", "page_size"), [("linux", 4096), ("arm", 65536)])
def test_linux_needs_nothing_but_glibc_2_17(request, name, page_size):
    top = request.getfixturevalue(name)
    for path in [top / "bin/warptrace", *(top / "lib/warptrace" / part for part in PARTS)]:
        text = output("readelf", "--wide", "--dynamic", "--version-info", "--segments", path)
        needed = set(re.findall(r"NEEDED.*\[(ld-linux|\w+)", text))
        assert needed <= {"libc", "libm", "libdl", "libpthread", "librt", "ld-linux"}
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", text))) <= 17
        assert not re.search(r"R(UN)?PATH", text)
        assert min(int(size, 16) for size in re.findall(r"LOAD .* (0x\w+)", text)) >= page_size


@pytest.fixture
def container(tmp_path):
    """Runs a command as process 1, in a root that has only `mounts`, which it cannot write to."""
    if subprocess.run(["unshare", "-rmpf", "true"]).returncode != 0:
        pytest.skip("this machine has no user namespaces")

    def run(mounts, *command, **variables):
        steps = [f"mount -t proc proc {tmp_path}/proc"]
        for folder in ["/proc", "/tmp", *mounts]:
            (tmp_path / folder[1:]).mkdir(parents=True, exist_ok=True)
        steps += [f"mount -o bind,ro {ours} {tmp_path}{place}" for place, ours in mounts.items()]
        script = " && ".join([*steps, f'exec chroot {tmp_path} "$@"'])
        environment = {"PATH": f"{os.defpath}:/usr/sbin", **variables}
        return output("unshare", "-rmpf", "sh", "-c", script, "sh", *command, env=environment)

    return run


def test_it_reports_and_records_with_nothing_but_glibc_2_17(linux, container):
    mounts = {"/lib64": sysroot("dist-linux", "x86_64") / "lib64", "/opt": linux}
    program = "/opt/bin/warptrace"
    assert "version 2.17" in container(mounts, "/lib64/libc.so.6")
    assert container(mounts, program, "report", f"/opt/{EXAMPLE}") == output(
        linux / "bin/warptrace", "report", linux / EXAMPLE
    ).replace(str(linux), "/opt")
    record = ["record", "-q", "-o", "/tmp/run.wtr", "--", program, "--version"]
    assert container(mounts, program, *record).startswith("warptrace ")
    assert '"complete": true' in container(mounts, program, "report", "--json", "/tmp/run.wtr")


def test_a_mounted_folder_records_in_a_container(linux, container, tmp_path):
    """The recipe of docs/recipes.md."""
    mounts = {"/opt/warptrace": linux, "/image": STANDIN} | {place: place for place in ["/lib", "/lib64"]}
    program = ["/image/standin-app", "init", "launch:spin:1:1ms", "sync"]
    record = ["/opt/warptrace/bin/warptrace", "record", "-q", "-o", "/tmp/run.wtr", "--", *program]
    container(mounts, *record, LD_LIBRARY_PATH="/image/driver:/image/cupti13")
    assert "spin" in output(linux / "bin/warptrace", "report", tmp_path / "tmp/run.wtr")


@pytest.mark.parametrize(("name", "architecture"), [("linux", "amd64"), ("arm", "arm64")])
def test_the_debian_package_holds_the_same_files(request, tmp_path, name, architecture):
    deb = package(f"*_{architecture}.deb")
    output("dpkg-deb", "--extract", deb, tmp_path)
    assert output("diff", "--recursive", request.getfixturevalue(name), tmp_path / "usr") == ""
    assert output("dpkg-deb", "--field", deb, "Depends").strip() == "libc6 (>= 2.17)"


def test_windows_needs_only_its_own_libraries_and_reports_the_same(linux, windows, tmp_path):
    for path in [*windows.glob("bin/*"), *windows.glob("lib/warptrace/warptrace-*")]:
        imports = re.findall(r"DLL Name: (\S+)", output("x86_64-w64-mingw32-objdump", "-p", path))
        assert imports and not [name for name in imports if name.startswith(("lib", "zlib"))]
    with contextlib.closing(Wine(tmp_path / "wine")) as wine:
        environment = {**os.environ, **wine.environment}
        arguments = ["report", "--json", EXAMPLE]
        theirs = output(WINE, "bin/warptrace.exe", *arguments, cwd=windows, env=environment)
    assert theirs == output("bin/warptrace", *arguments, cwd=linux)
