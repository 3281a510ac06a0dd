"""A real OpenSSH server on loopback, with throwaway keys and a made-up account.

It changes nothing outside its folder. The account exists only for the server, through nss_wrapper,
and uid_wrapper keeps the server from noticing root, for whom it would need a user and a folder of
the system's.

For a machine without OpenSSH, `python3 -m support.sshd FOLDER` packs all that is needed, down to
the C library, and WARPTRACE_OPENSSH names that folder there.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from support.places import ROOT

UNPACKED = ROOT / "build" / "openssh"  # by ./dev test --all
PACKED = os.environ.get("WARPTRACE_OPENSSH")
WRAPPERS = ["libuid_wrapper.so", "libnss_wrapper.so"]
USER = "tester"


def program(name: str, preload: bool = False) -> list[str]:
    if PACKED:
        folder = Path(PACKED).resolve()
        (loader,) = folder.glob("ld-linux*")
        more = ["--preload", ":".join(WRAPPERS)] if preload else []
        return [str(loader), "--library-path", str(folder), *more, str(folder / name)]
    path = shutil.which(name, path=f"{UNPACKED}/usr/sbin:{os.defpath}")
    return ["env", *([f"LD_PRELOAD={':'.join(WRAPPERS)}"] if preload else []), str(path)]


def is_available() -> bool:
    return bool(PACKED) or (UNPACKED / "usr" / "sbin" / "sshd").exists()


def gpu_environment() -> dict[str, str]:
    """What a container sets to reach its GPU, and a login would not get."""
    prefixes = ("LD_LIBRARY_PATH", "CUDA_VISIBLE", "NVIDIA_")
    return {name: value for name, value in os.environ.items() if name.startswith(prefixes)}


def pack(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in ["sshd", "ssh", "ssh-keygen"]:
        command = program(name, preload=True)
        listing = subprocess.check_output(
            [command[0], "LD_TRACE_LOADED_OBJECTS=1", *command[1:]], text=True
        )
        for path in [command[-1], *re.findall(r"(/\S+) \(0x", listing)]:
            shutil.copy(path, folder)


def write_script(path: Path, text: str) -> Path:
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def new_key(path: Path) -> str:
    command = [*program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", str(path)]
    subprocess.run(command, check=True)
    return path.with_suffix(".pub").read_text()


class Sshd:
    """`options` make warptrace reach it. Any host name leads there."""

    def __init__(
        self,
        folder: Path,
        environment: Mapping[str, object] | None = None,
        shell: Path | str = "/bin/sh",
        home: Path | None = None,
        settings: str = "",
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.home = home or folder / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        self.log = folder / "sshd.log"
        with socket.create_server(("127.0.0.1", 0)) as reserved:
            self.port: int = reserved.getsockname()[1]
        (folder / "known_hosts").write_text(f"stand-in {new_key(folder / 'host_key')}")
        new_key(folder / "user_key")
        self._configure_client()
        self._configure_server(environment or {}, settings)
        self._start(shell)

    def options(self, *ssh_options: str, host: str = "box") -> list[str]:
        return ["--host", host, "--ssh", shlex.join([str(self.ssh), *ssh_options])]

    def logins(self) -> int:
        return self.log.read_text().count("Accepted publickey")

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()

    def __enter__(self) -> "Sshd":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _configure_client(self) -> None:
        config = self.folder / "ssh_config"
        config.write_text(
            f"HostName 127.0.0.1\nPort {self.port}\nUser {USER}\nHostKeyAlias stand-in\n"
            f"IdentityFile {self.folder}/user_key\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {self.folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
        )
        command = shlex.join([*program("ssh"), "-F", str(config)])
        self.ssh = write_script(self.folder / "ssh", f'exec {command} "$@"')

    def _configure_server(self, environment: Mapping[str, object], settings: str) -> None:
        variables = " ".join(f'"{name}={value}"' for name, value in environment.items())
        # From OpenSSH 9.8 on, the server is several programs.
        helpers = "".join(
            f"Sshd{name.title()}Path {path}\n"
            for name in ["session", "auth"]
            for path in UNPACKED.glob(f"usr/lib/openssh/sshd-{name}")
        )
        (self.folder / "sshd_config").write_text(
            f"{settings}\nListenAddress 127.0.0.1:{self.port}\nHostKey {self.folder}/host_key\n"
            f"AuthorizedKeysFile {self.folder}/user_key.pub\nPidFile none\nStrictModes no\n"
            "UsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f"Subsystem sftp internal-sftp\n{helpers}{'SetEnv ' + variables if variables else ''}\n"
        )

    def _start(self, shell: Path | str) -> None:
        uid = os.getuid() or 4242
        (self.folder / "passwd").write_text(f"{USER}:*:{uid}:{os.getgid()}::{self.home}:{shell}\n")
        (self.folder / "group").write_text(f"{USER}:x:{os.getgid()}:\n")
        wrapping = {
            "PATH": os.defpath,
            "NSS_WRAPPER_PASSWD": str(self.folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(self.folder / "group"),
            "UID_WRAPPER": "1",
            **{f"UID_WRAPPER_INITIAL_{kind}UID": str(uid) for kind in "RES"},
        }
        arguments = ["-D", "-r", "-e", "-f", str(self.folder / "sshd_config")]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*program("sshd", preload=True), *arguments],
                env=wrapping,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + 30
        while "Server listening" not in self.log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.close()
                raise RuntimeError(f"sshd did not start:\n{self.log.read_text()}")
            time.sleep(0.01)


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
