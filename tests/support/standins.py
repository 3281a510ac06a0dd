"""The stand-in NVIDIA libraries, and the scripted program that uses them."""

from support.places import BUILD

STANDIN = BUILD / "standin"
APP = STANDIN / "standin-app"


def library_path(*folders):
    return ":".join(str(STANDIN / folder) for folder in folders)


def app(steps):
    """tests/standin/app.cpp describes the steps."""
    return [APP, *steps.split()]
