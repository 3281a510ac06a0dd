import socket

from support.machines import judge
from support.runner import Runner
from support.targets import Target


def test_examines_the_target_and_saves_its_facts_here(laptop: Runner, box: Target) -> None:
    diagnosis = judge(laptop, "doctor", *box.options(), "--save", "facts.json")
    assert diagnosis.area("GPU")["summary"].startswith("Stand-in GPU")
    assert diagnosis.area("Driver")["summary"].endswith("CUDA starts")
    assert f'"{socket.gethostname()}"' not in (laptop.folder / "facts.json").read_text()
    assert judge(laptop, "doctor", "--load", "facts.json").area("GPU") == diagnosis.area("GPU")
