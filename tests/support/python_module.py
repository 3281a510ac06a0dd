"""The Python module of the build under test, in an interpreter of its own."""

import json
import sys
import textwrap

from support.places import BUILD
from support.python_programs import interpreters

# It has pandas, Polars, DuckDB, pyarrow and Jupyter.
NOTEBOOK_PYTHONS = interpreters("WARPTRACE_TEST_NOTEBOOK_PYTHON")
PREAMBLE = "import json, sys, warptrace\nshow = lambda value: print(json.dumps(value))\n"


def start_script(runner, script, *arguments, python=sys.executable):
    """`sys`, `warptrace` and show(value) are there for it."""
    runner.environment["PYTHONPATH"] = str(BUILD / "python")
    program, runner.program = runner.program, [python, "-B", "-X", "dev", "-c"]
    try:
        return runner.start(PREAMBLE + textwrap.dedent(script), *arguments)
    finally:
        runner.program = program


def run_script(runner, script, *arguments, **options):
    """Returns the values that it showed."""
    process = start_script(runner, script, *arguments, **options)
    stdout, stderr = process.communicate(timeout=600)
    assert process.returncode == 0, stderr
    return [json.loads(line) for line in stdout.splitlines()]
