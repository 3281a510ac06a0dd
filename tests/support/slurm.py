"""A real Slurm of one node, in a network namespace of its own, which has nothing but loopback."""

import getpass
import socket
import subprocess

from support.live_jobs import wait_for
from support.places import ROOT

UNPACKED = ROOT / "build" / "slurm" / "usr"  # by ./dev test --full
# With 127.0.0.1 alone, getaddrinfo takes IPv4 as not set up.
LOOPBACK_UP = "ip link set lo up && ip address add 127.0.0.2/8 dev lo"


class Slurm:
    def __init__(self, folder, environment):
        self.folder = folder
        own = folder / "slurm"
        own.mkdir()
        (plugins,) = UNPACKED.glob("lib/*/slurm-wlm")
        host, user = socket.gethostname().split(".")[0], getpass.getuser()
        (own / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
PluginDir={plugins}
StateSaveLocation={own}
SlurmdSpoolDir={own}
SlurmctldPidFile={own}/controller.pid
SlurmdPidFile={own}/node.pid
SlurmctldLogFile={own}/controller.log
SlurmdLogFile={own}/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
""")
        self.environment = environment | {
            "SLURM_CONF": str(own / "slurm.conf"),
            "PATH": f"{UNPACKED}/bin:{UNPACKED}/sbin:{environment['PATH']}",
            "LD_LIBRARY_PATH": f"{plugins}:{environment.get('LD_LIBRARY_PATH', '')}",
        }
        start = f"{LOOPBACK_UP} && echo && exec slurmctld-wlm -D -c"
        self.servers = [self.start(["unshare", "--net", "sh", "-c", start], stdout=subprocess.PIPE)]
        assert self.servers[0].stdout.readline(), "it takes root to make a network namespace"
        self.inside = ["nsenter", "--net", "--target", str(self.servers[0].pid)]
        node = ["slurmd-wlm", "-D", "-d", UNPACKED / "sbin" / "slurmstepd-wlm"]
        self.servers.append(self.start([*self.inside, *node], stdout=subprocess.DEVNULL))

    def start(self, words, **options):
        return subprocess.Popen(words, env=self.environment, stderr=subprocess.DEVNULL, **options)

    def run(self, line):
        return subprocess.run(
            [*self.inside, "bash", "-c", line],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def await_empty_queue(self):
        wait_for(lambda: self.run("squeue --noheader").stdout == "", "the job's end")

    def close(self):
        self.run("scancel --partition all")
        self.await_empty_queue()
        for server in reversed(self.servers):
            server.terminate()
            server.communicate()
