"""What `warptrace env` prints, evaluated by the real shells."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.machines import without_cuda_variables
from support.places import WARPTRACE
from support.runner import Runner
from support.wine import WINE

AWKWARD = 'it\'s "a" $HOME `id` $(id) %OS% & a^b (c) [d] \u2019e\u2019 f\u00fc !g; *'
KEPT = "/opt/x'y \"z & $PATH\\"
SHOW = "import json, os; print(json.dumps(dict(os.environ)))"
# Each applies the settings twice, as the manual writes it.
SHELLS = {
    "bash": (["bash", "--norc", "-c"], 'eval "$(warptrace env 9.1)"', 'python -c "$SHOW"'),
    "zsh": (["zsh", "-f", "-c"], 'eval "$(warptrace env 9.1 --shell zsh)"', 'python -c "$SHOW"'),
    "fish": (
        ["fish", "--no-config", "-c"],
        "warptrace env 9.1 --shell fish | source",
        "python -c $SHOW",
    ),
    "powershell": (
        ["pwsh", "-NoProfile", "-Command"],
        "warptrace env 9.1 --shell powershell | Out-String | Invoke-Expression",
        "python -c $env:SHOW",
    ),
}


@pytest.fixture
def toolkit(warptrace: Runner) -> Path:
    root = warptrace.folder / AWKWARD / "cuda-9.1"
    (root / "lib64").mkdir(parents=True)
    (root / "version.txt").write_text("CUDA Version 9.1.85\n")
    programs = warptrace.folder / "programs"
    programs.mkdir()
    (programs / "warptrace").symlink_to(WARPTRACE)
    (programs / "python").symlink_to(sys.executable)
    without_cuda_variables(warptrace).environment |= {
        "HOME": str(warptrace.folder),
        "CUDA_HOME": str(root),
        "PATH": f"{programs}:/usr/bin:/bin",
        "LD_LIBRARY_PATH": KEPT,
        "SHOW": SHOW,
        "LC_ALL": "C.UTF-8",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    }
    return root


def installed(program: str) -> str:
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@pytest.mark.parametrize(
    "shell", ["bash", "zsh", "fish", pytest.param("powershell", marks=pytest.mark.full)]
)
def test_paths_stay_text(warptrace: Runner, toolkit: Path, shell: str) -> None:
    (program, *options), apply, show = SHELLS[shell]
    command = [installed(program), *options, f"{apply}\n{apply}\n{show}"]
    result = subprocess.run(
        command, env=warptrace.environment, capture_output=True, timeout=120, check=False
    )
    assert (result.returncode, result.stderr) == (0, b"")
    variables = json.loads(result.stdout)
    assert variables["CUDA_PATH"] == str(toolkit)
    assert variables["LD_LIBRARY_PATH"] == f"{toolkit}/lib64:{KEPT}"
    folders = variables["PATH"].split(":")
    assert (folders[0], folders.count(folders[0])) == (f"{toolkit}/bin", 1)


def test_paths_stay_text_in_cmd(warptrace: Runner, toolkit: Path, wine) -> None:
    # Wine reads batch files in the OEM code page whatever chcp says, so the rest is ASCII.
    assert warptrace.run("env", "9.1", "--shell", "cmd").stdout.startswith("@chcp 65001")
    plain = toolkit.parent.with_name(AWKWARD.encode("ascii", "ignore").decode())
    toolkit = toolkit.parent.rename(plain) / toolkit.name
    warptrace.environment["CUDA_HOME"] = str(toolkit)
    script = subprocess.check_output(
        [WARPTRACE, "env", "9.1", "--shell", "cmd"], env=warptrace.environment
    )
    (warptrace.folder / "cuda.cmd").write_bytes(script)
    (warptrace.folder / "test.cmd").write_bytes(
        b"@call cuda.cmd\r\n@call cuda.cmd\r\n@set > set.txt\r\n"
    )
    subprocess.run(
        [WINE, "cmd", "/c", "test.cmd"],
        cwd=warptrace.folder,
        env=os.environ | wine.environment,
        timeout=300,
        check=True,
    )
    lines = (warptrace.folder / "set.txt").read_text(errors="replace").splitlines()
    variables = dict(line.split("=", 1) for line in lines if "=" in line)
    assert variables["CUDA_PATH"] == str(toolkit)
    assert variables["LD_LIBRARY_PATH"] == f"{toolkit}/lib64:{KEPT}"
