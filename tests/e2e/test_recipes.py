"""The gate of docs/recipes.md. tests/interop has its batch script, and tests/dist its container."""

import subprocess

import pytest

from support.places import ROOT, WARPTRACE
from support.sshd import write_script
from support.standins import APP


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ("repeat:20 launch:k:1:10ms done sync", 0, ""),
        ("repeat:20 launch:k:1:400ms done sync", 1, "grew by more"),
        ("repeat:20 launch:k:1:10ms done sync exit:3", 1, "the later run failed"),
    ],
)
def test_the_gate_judges_a_checkout_against_its_base(warptrace, change, status, words):
    def run(*command):
        options = {"cwd": warptrace.folder / "project", "env": warptrace.environment}
        return subprocess.run(command, capture_output=True, text=True, timeout=180, **options)

    (warptrace.folder / "project").mkdir()
    program = warptrace.folder / "project" / "train"
    warptrace.environment["PATH"] = f"{WARPTRACE.parent}:{warptrace.environment['PATH']}"
    write_script(program, f"exec {APP} init repeat:20 launch:k:1:100ms done sync")
    author = "-c user.name=test -c user.email=test@localhost"
    assert (
        run("sh", "-c", f"git init .. && git add . && git {author} commit -m base").returncode == 0
    )
    write_script(program, f"exec {APP} init {change}")
    result = run(ROOT / "examples/recipes/gate.sh", "HEAD", "./train")
    assert (result.returncode, words in result.stderr) == (status, True), result.stderr
    assert (program.parent / "gate-results" / "changes.html").exists()
    assert len(run("git", "worktree", "list").stdout.splitlines()) == 1
    broken = run(ROOT / "examples/recipes/gate.sh", "HEAD", "false")
    assert (broken.returncode, "fails in HEAD" in broken.stderr) == (2, True)
