"""cmake --install, and the manual and the completion that it makes, in the real man and shells."""

import os
import re
import shutil
import subprocess

import pytest

from support.places import BUILD
from support.standins import app


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix") / "my tools"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


def test_it_finds_its_parts_through_a_link(warptrace, prefix):
    link = warptrace.folder / "wt"
    link.symlink_to(prefix / "bin" / "warptrace")
    warptrace.program = [link]
    run = warptrace.record(*app("say-variable:CUDA_INJECTION64_PATH init launch:spin:1:1ms sync"))
    assert (run.stdout.startswith(str(prefix)), run.kernel_counts) == (True, {"spin": 1})
    assert (prefix / "lib/warptrace/windows-x86_64/warptrace-agent.exe").exists()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_in_the_docs_leads_somewhere(prefix):
    links = [
        (page.name, page.parent / (name or page.name), anchor)
        for page in (prefix / "share/doc/warptrace").rglob("*.md")
        for name, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", page.read_text())
    ]
    assert "examples" in {part for _, target, _ in links for part in target.parts}
    assert [
        (page, target.name, anchor)
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ] == []


def test_the_manual_has_every_option_and_no_faults(warptrace, prefix):
    command = ["man", "--warnings", "-l", prefix / "share/man/man1/warptrace.1"]
    page = subprocess.run(command, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    names = re.findall(r"^  (\w+)  ", warptrace.run("--help").stdout, re.MULTILINE)
    assert "record" in names
    for name in names:
        section = re.split(r"\n {0,3}\w", page.stdout.split(f"   {name} [OPTIONS]")[1])[0]
        options = set(re.findall(r"--[a-z-]+", warptrace.run(name, "--help").stdout))
        assert {option for option in options if option not in section} == {"--help"}


# Only zsh's line editor can complete. What it makes of the line is then run.
ZSH_SESSION = r"""
zmodload zsh/zpty
zpty inner zsh -f
zpty -w inner "fpath=('$1' \$fpath); autoload compinit; compinit -u -D"
zpty -w inner 'warptrace() { print -r -- ${(U):-last}=$@[-1]; exit }'
zpty -w inner "$2"$'\t'
zpty -r inner
"""


def complete(shell, prefix, line):
    share = prefix / "share"
    if shell == "bash":
        script = 'source "$1"; COMP_WORDS=($2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _warptrace'
        command = ["bash", "-c", script + '; echo "${COMPREPLY[@]}"', "bash"]
        command += [share / "bash-completion/completions/warptrace", line]
    elif shell == "zsh":
        command = ["zsh", "-f", "-c", ZSH_SESSION, "zsh"]
        command += [share / "zsh/vendor-completions", line]
    elif shell == "fish":
        script = "source $argv[1]; complete -C $argv[2] | cut -f1"
        command = [
            "fish",
            "-N",
            "-c",
            script,
            share / "fish/vendor_completions.d/warptrace.fish",
            line,
        ]
    else:
        script = "warptrace --completion powershell | Out-String | Invoke-Expression; "
        script += f"(TabExpansion2 '{line}').CompletionMatches.CompletionText"
        command = [shutil.which("pwsh"), "-NoProfile", "-Command", script]
    environment = {**os.environ, "PATH": f"{prefix}/bin:{os.defpath}", "TERM": "xterm"}
    output = subprocess.check_output(command, env=environment, text=True, timeout=60)
    return re.findall(r"LAST=(\S+)", output) if shell == "zsh" else output.split()


@pytest.mark.parametrize(
    "shell", ["bash", "zsh", "fish", pytest.param("powershell", marks=pytest.mark.full)]
)
def test_completion(prefix, shell):
    assert complete(shell, prefix, "warptrace sel") == ["selftest"]
    assert complete(shell, prefix, "warptrace record --upl") == ["--upload"]
    assert complete(shell, prefix, "warptrace record --graphs w") == ["whole"]
