"""./dev release, in a repository where a stand-in builds the packages."""

import shutil
import subprocess

import pytest

from support.places import ROOT
from support.sshd import write_script


@pytest.fixture
def shell(tmp_path):
    def run(line):
        return subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / "scripts").mkdir()
    for name in ["scripts/release.sh", "CMakeLists.txt", "CHANGELOG.md"]:
        shutil.copy(ROOT / name, tmp_path / name)
    write_script(tmp_path / "dev", "exit ${DIST_STATUS:-0}")
    run("git init; git config user.name test; git config user.email test@localhost")
    assert run("git add . && git commit -m first").returncode == 0
    return run


def test_it_tags_the_programs_version_once_with_its_changes(shell, warptrace):
    version = warptrace.run("--version").stdout.split()[1]
    assert shell("scripts/release.sh").returncode == 0
    changes = (ROOT / "CHANGELOG.md").read_text().split(f"## {version}\n")[1].split("\n## ")[0]
    assert shell(f"git cat-file tag v{version}").stdout.strip().endswith(changes.strip())
    assert "Raise the version" in shell("scripts/release.sh").stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("touch new;", "not committed"),
        ("echo '## 0.0.1' >CHANGELOG.md; git commit -am second;", "has no section"),
        ("DIST_STATUS=1", ""),
    ],
)
def test_it_tags_nothing_that_is_not_ready(shell, line, words):
    result = shell(f"{line} scripts/release.sh")
    assert (result.returncode, words in result.stderr, shell("git tag").stdout) == (1, True, "")
