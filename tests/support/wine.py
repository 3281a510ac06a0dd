"""Wine as a stand-in for Windows, for its OpenSSH server's login shells, and for WSL."""

import contextlib
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path

from support.places import ROOT
from support.sshd import Sshd, write_script
from support.targets import Target

WINE = str(ROOT / "tests" / "support" / "wine.sh")
BUILD = Path(os.environ.get("WARPTRACE_WINDOWS_BUILD", ROOT / "build" / "windows")).resolve()
WARPTRACE_EXE = BUILD / "bin" / "warptrace.exe"
STANDIN = BUILD / "standin"
APP_EXE = STANDIN / "standin-app.exe"

# PowerShell for Linux cannot start a Windows program, so this profile puts Wine before it.
POWERSHELL_PROFILE = """
Write-Output 'Welcome from the profile'
function Start-Process([switch]$NoNewWindow, [switch]$Wait, $FilePath, $ArgumentList) {
  if (!(Test-Path $FilePath)) { throw "The system cannot find $FilePath" }
  $how = @{NoNewWindow = $NoNewWindow; Wait = $Wait; ArgumentList = "`"$FilePath`" $ArgumentList"}
  Microsoft.PowerShell.Management\\Start-Process $env:STANDIN_WINE @how
}
"""


class Wine:
    """A new Windows 10."""

    def __init__(self, folder: Path) -> None:
        self.drive = folder / "drive_c"
        self.environment = {
            "WINEPREFIX": str(folder),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "LANG": "C.UTF-8",
            "USER": "Zoë O Tester",
            "TMPDIR": tempfile.gettempdir(),  # Debian's Wine finds its server through it
        }
        folder.mkdir(exist_ok=True)
        self._run("wineserver", "--persistent")
        self._run(WINE, "wineboot", "--init")
        self._run(WINE, "winecfg", "-v", "win10")
        (self.profile,) = (self.drive / "users").glob("Z*")

    def install_standins(self) -> None:
        """Where the driver and the toolkit would be."""
        toolkit = self.drive / "Program Files/NVIDIA GPU Computing Toolkit/CUDA/v13.0"
        shutil.copytree(STANDIN / "cupti13", toolkit / "extras/CUPTI/lib64")
        shutil.copytree(STANDIN / "driver", self.drive / "windows/system32", dirs_exist_ok=True)

    def close(self) -> None:
        """Ends the processes of this prefix, and of no other."""
        self._run("wineserver", "--kill")

    def serve(self, folder: Path, shell: str, more: Mapping[str, object] | None = None) -> Target:
        """An SSH server whose login shell is "cmd" or "powershell"."""
        folder.mkdir(exist_ok=True)
        if shell == "cmd":
            script = f'STANDIN_COMMAND=$2 exec "{WINE}" "{STANDIN}/standin-login-shell.exe"'
        else:
            profile = folder / "config" / "powershell" / "profile.ps1"
            profile.parent.mkdir(parents=True)
            profile.write_text(POWERSHELL_PROFILE)
            windows = f'OS=Windows_NT PROCESSOR_ARCHITECTURE=AMD64 USERPROFILE="{self.profile}"'
            pwsh = shlex.quote(shutil.which("pwsh") or "pwsh")
            windows += f' STANDIN_WINE="{WINE}"'
            script = f'{windows} XDG_CONFIG_HOME={folder}/config exec {pwsh} "$@"'
        login = write_script(
            folder / "login", f"export USER='{self.environment['USER']}'\n{script}"
        )
        sshd = Sshd(folder, {**self.environment, **(more or {})}, login, self.profile)
        return Target(sshd, APP_EXE, is_windows=True)

    def _run(self, *command: str) -> None:
        quiet = subprocess.DEVNULL  # Wine's own services would keep a pipe open
        environment = {**os.environ, **self.environment}
        subprocess.run(command, env=environment, stdout=quiet, stderr=quiet, timeout=300)


class Wsl:
    """The Linux side of tests/standin/windows/wsl.cpp, with one distribution named Ubuntu."""

    def __init__(self, wine: Wine, home: Path, environment: Mapping[str, object]) -> None:
        self.environment = {"PATH": os.defpath, "HOME": str(home)}
        self.environment |= {name: str(value) for name, value in environment.items()}
        self.program = wine.drive / "Program Files" / "WSL" / "wsl.exe"
        self.program.parent.mkdir(exist_ok=True)
        shutil.copy(STANDIN / "standin-wsl.exe", self.program)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.program.unlink()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                with self.listener.accept()[0] as peer:
                    self._start(peer)

    def _start(self, peer: socket.socket) -> None:
        words = peer.makefile("rb", buffering=0).readline().decode().rstrip("\n").split("\t")
        if words[0] == "-d" and words[1] != "Ubuntu":
            message = "There is no distribution with the supplied name.\r\n"
            peer.sendall(message.encode("utf-16-le"))
            return
        command = words[words.index("-e") + 1 :]
        end = peer.fileno()
        process = subprocess.Popen(command, stdin=end, stdout=end, env=self.environment)
        threading.Thread(target=process.wait, daemon=True).start()
