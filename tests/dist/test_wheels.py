"""pip install, from each wheel and from a git URL, in new environments outside the checkout."""

import contextlib
import email
import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from support.packages import EXAMPLE, ON_ARM, arm_environment, output, package
from support.places import ROOT
from support.python_programs import interpreters, name_of
from support.standins import STANDIN, app, library_path
from support.wine import WINE, Wine

TOOLS = Path(os.environ["WARPTRACE_TEST_WHEEL_TOOLS"])
PIP = [TOOLS / "bin/python", "-m", "pip"]
OFFLINE = ["install", "--quiet", "--no-index", "--no-cache-dir"]
STEPS = "init repeat:5 launch:spin:1:1ms done sync"
REPORT = "import json, sys, warptrace; print(json.dumps(warptrace.open(sys.argv[1]).report()))"


def new_environment(python, folder, *options):
    output(python, "-m", "venv", *options, folder)
    return folder / "bin"


def expect_it_to_record_and_report(warptrace, program, python):
    warptrace.program = program
    recording = warptrace.record(*app(STEPS))
    assert (recording.kernel_counts, recording.warnings) == ({"spin": 5}, {})
    options = {"cwd": warptrace.folder, "env": warptrace.environment}
    assert json.loads(output(python, "-c", REPORT, "run.wtr", **options)) == recording.report
    assert output(python, "-m", "warptrace", "--version", **options).startswith("warptrace ")


@pytest.mark.parametrize("python", interpreters("WARPTRACE_TEST_PYTHONS"), ids=name_of)
def test_the_wheel_on_the_oldest_and_newest_python(warptrace, python):
    scripts = new_environment(python, warptrace.folder / "my env")
    output(scripts / "python", "-m", "pip", *OFFLINE, package("*manylinux*x86_64.whl"))
    expect_it_to_record_and_report(warptrace, [scripts / "warptrace"], scripts / "python")
    output(scripts / "python", "-m", "pip", "uninstall", "--quiet", "--yes", "warptrace")
    assert [path for path in scripts.parent.rglob("*warptrace*") if path.is_file()] == []


def test_a_git_url(warptrace):
    """Without an index, the back end has to come from the environment."""
    scripts = new_environment(PIP[0], warptrace.folder / "env", "--system-site-packages")
    source = ["--no-build-isolation", f"git+{ROOT.as_uri()}"]
    output(scripts / "pip", *OFFLINE, *source, cwd=warptrace.folder, timeout=3600)
    expect_it_to_record_and_report(warptrace, [scripts / "warptrace"], scripts / "python")


@pytest.mark.parametrize("option", ["--target", "--prefix"])
def test_other_layouts_and_the_cupti_of_an_extra(warptrace, option):
    place = warptrace.folder / "place"
    output(*PIP, *OFFLINE, option, place, package("*manylinux*x86_64.whl"))
    (site,) = (path.parents[1] for path in place.rglob("py.typed"))
    shutil.copytree(STANDIN / "cupti13", site / "nvidia/cu13/lib")
    warptrace.environment |= {"LD_LIBRARY_PATH": library_path("driver"), "PATH": os.defpath}
    warptrace.program = [place / "bin/warptrace"]
    (process,) = warptrace.record(*app(STEPS)).report["processes"]
    assert process["cupti_path"].startswith(str(site))
    warptrace.environment["PYTHONPATH"] = str(site)
    expect_it_to_record_and_report(warptrace, warptrace.program, PIP[0])


def test_all_have_one_version_and_need_no_other_package(linux):
    version = output(linux / "bin/warptrace", "--version").split()[1]
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text()
    assert [path.name for path in (ROOT / "dist").iterdir() if version not in path.name] == ["SHA256SUMS"]
    for tag in ["manylinux_2_17_x86_64", "manylinux_2_17_aarch64", "win_amd64"]:
        with zipfile.ZipFile(package(f"warptrace-{version}-py3-none-{tag}.whl")) as wheel:
            metadata = email.message_from_bytes(wheel.read(f"warptrace-{version}.dist-info/METADATA"))
            names = wheel.namelist()
        extras = [line.partition("; extra == ")[2] for line in metadata.get_all("Requires-Dist")]
        assert (extras, metadata["Requires-Python"]) == (['"cu12"', '"cu13"'], ">=3.9")
        assert sum("warptrace-agent" in name for name in names) == 3
        assert f"warptrace-{version}.dist-info/licenses/linked/zstd.txt" in names


@pytest.mark.parametrize("cpu", ["x86_64", "aarch64"])
def test_auditwheel_agrees_with_the_tag(tmp_path, cpu):
    """It would take the agents for other platforms as ours, so they are left out."""
    wheel = package(f"*manylinux*{cpu}.whl")
    output(PIP[0], "-m", "wheel", "unpack", wheel, cwd=tmp_path)
    (top,) = tmp_path.iterdir()
    for folder in list(top.glob("*.data/data/libexec/warptrace/*/")):
        if folder.is_dir():
            shutil.rmtree(folder)
    output(PIP[0], "-m", "wheel", "pack", top, cwd=tmp_path)
    verdict = " ".join(output(PIP[0], "-m", "auditwheel", "show", tmp_path / wheel.name).split())
    assert f'consistent with the following platform tag: "manylinux_2_17_{cpu}"' in verdict


def test_the_arm_wheel_names_a_python_line(warptrace):
    place, python = warptrace.folder / "place", os.environ["WARPTRACE_TEST_ARM_PYTHON"]
    for_arm = ["--platform", "manylinux_2_17_aarch64", "--only-binary", ":all:", "--target", place]
    output(*PIP, *OFFLINE, *for_arm, package("*manylinux*aarch64.whl"))
    (warptrace.folder / "train.py").write_text("from standin_cuda import *\nlauncher('k')()\nsynchronize()")
    warptrace.environment |= arm_environment() | {"PYTHONPATH": f"{place}:{ROOT}/tests/support"}
    warptrace.program = [ON_ARM, place / "bin/warptrace"]
    report = warptrace.record(python, "-B", "train.py").report
    assert [(Path(line["file"]).name, line["line"]) for line in report["lines"] if line["launches"]] == [("train.py", 2)]
    options = {"cwd": warptrace.folder, "env": warptrace.environment}
    assert json.loads(output(ON_ARM, python, "-c", REPORT, "run.wtr", **options)) == report


def test_the_windows_wheel_under_wine(linux, tmp_path):
    python = Path(os.environ["WARPTRACE_TEST_WINDOWS_PYTHON"])
    with contextlib.closing(Wine(tmp_path / "wine")) as wine:
        # Under Wine, Python cannot use a stream that is a file of Linux's.
        streams = {"input": "", "stderr": subprocess.PIPE}
        options = {"cwd": tmp_path, "env": {**os.environ, **wine.environment}, **streams}
        output(WINE, python, "-m", "venv", "env", **options)
        ours = [WINE, "env/Scripts/python.exe"]
        output(*ours, "-m", "pip", *OFFLINE, f"Z:{package('*win_amd64.whl')}", **options)
        shutil.copy(linux / EXAMPLE, tmp_path / "Zoë.wtr")
        report = json.loads(output(*ours, "-c", REPORT, "Zoë.wtr", **options))
        record = ["record", "-q", "-o", "run.wtr", "--", "env/Scripts/warptrace.exe", "--version"]
        assert output(*ours, "-m", "warptrace", *record, **options).startswith("warptrace ")
    assert report == json.loads(output(linux / "bin/warptrace", "report", "--json", linux / EXAMPLE))
