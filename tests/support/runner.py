"""Runs warptrace in a folder of its own, as a user would."""

import json
import os
import signal
import subprocess
import time
from dataclasses import dataclass

from support.places import WARPTRACE


@dataclass
class Recording:
    status: int
    stdout: str
    stderr: str
    report: dict

    @property
    def gpu(self):
        (only,) = self.report["devices"]
        return only

    @property
    def warnings(self):
        return {warning["id"]: warning["message"] for warning in self.report["warnings"]}

    @property
    def kernel_counts(self):
        return {kernel["name"]: kernel["count"] for kernel in self.report["kernels"]}

    def rows(self, table):
        return {row["name"]: row for row in self.report[table]}


class Runner:
    def __init__(self, folder, **environment):
        self.folder = folder
        self.temporary = folder / "tmp"
        self.temporary.mkdir()
        self.environment = {**os.environ, "TMPDIR": str(self.temporary), **environment}
        self.started = []
        self.program = [WARPTRACE]

    def start(self, *arguments, **options):
        """In a process group of its own, as a shell starts a job."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(
            [*self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            **{**pipes, **options},
        )
        self.started.append(process)
        return process

    def run(self, *arguments, input=None, **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(input, timeout=180)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def report(self, *arguments):
        result = self.run("report", "--json", *arguments)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def start_recording(self, *command, options=(), **more):
        return self.start("record", "-o", "run.wtr", *options, "--", *command, **more)

    def finish(self, process, input=None):
        stdout, stderr = process.communicate(input, timeout=180)
        return Recording(process.returncode, stdout, stderr, self.report("run.wtr"))

    def record(self, *command, options=(), input=None, **more):
        return self.finish(self.start_recording(*command, options=options, **more), input)

    def wait_until(self, condition):
        """Polls the report of the recording in progress."""
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            result = self.run("report", "--json", "run.wtr")
            if result.returncode == 0 and condition(
                Recording(0, "", "", json.loads(result.stdout))
            ):
                return
            time.sleep(0.05)
        recorder = next(each for each in reversed(self.started) if "record" in each.args)
        raise AssertionError(
            f"the recording never got there. The recorder's status is {recorder.poll()}, "
            f"and the last report says: {result.stdout}{result.stderr}"
        )

    def close(self):
        for process in self.started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
