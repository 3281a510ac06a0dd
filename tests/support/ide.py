"""Plays an IDE that speaks GDB's machine interface."""

import itertools
import queue
import threading

PATIENCE_S = 90


class Ide:
    def __init__(self, process):
        self.process = process
        self.transcript = []
        self.unread = []
        self.tokens = itertools.count(1)
        self.lines = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stdout:
            self.lines.put(line.rstrip("\n"))
        self.lines.put(None)

    def wait_for(self, start):
        """The first line that starts so, and that no one has waited for yet."""
        while not (found := [line for line in self.unread if line.startswith(start)]):
            try:
                line = self.lines.get(timeout=PATIENCE_S)
            except queue.Empty:
                line = None
            assert line is not None, "\n".join([f"no {start} after:", *self.transcript[-30:]])
            self.transcript.append(line)
            self.unread.append(line)
        self.unread.remove(found[0])
        return found[0]

    def send(self, command, may_fail=False):
        token = next(self.tokens)
        self.process.stdin.write(f"{token}{command}\n")
        self.process.stdin.flush()
        answer = self.wait_for(f"{token}^").removeprefix(str(token))
        assert may_fail or not answer.startswith("^error"), f"{command}: {answer}"
        return answer

    def until_stopped(self, command):
        self.send(command)
        return self.wait_for("*stopped")

    def start_as_eclipse(self, program, terminal=None):
        for command in [
            "-list-features",
            "-gdb-version",
            f"-environment-cd {program.parent}",
            "-gdb-set breakpoint pending on",
            "-gdb-set detach-on-fork on",
            "-gdb-set print object on",
            "-gdb-set print sevenbit-strings on",
            "-gdb-set host-charset UTF-8",
            "-gdb-set auto-solib-add on",
            "-gdb-set target-async off",
            "-list-thread-groups",
            f"-file-exec-and-symbols --thread-group i1 {program.name}",
            "-gdb-show --thread-group i1 language",
            '-data-evaluate-expression --thread-group i1 "sizeof (void*)"',
            *([f"-inferior-tty-set --thread-group i1 {terminal}"] if terminal else []),
        ]:
            self.send(command)
        self.send("-enable-pretty-printing", may_fail=True)
        self.send("source .gdbinit", may_fail=True)

    def start_as_vs_code(self, program):
        for command in [
            "-gdb-set mi-async on",
            '-interpreter-exec console "set pagination off"',
            "-gdb-set auto-solib-add on",
            "-gdb-set stop-on-solib-events 0",
            f'-environment-cd "{program.parent}"',
            f'-file-exec-and-symbols "{program.name}"',
            '-interpreter-exec console "show architecture"',
        ]:
            self.send(command)

    def leave(self):
        self.send("-gdb-exit")
        return self.process.wait(PATIENCE_S)
