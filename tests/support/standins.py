"""The stand-in NVIDIA libraries, and the scripted program that uses them."""

from support.places import BUILD

STANDIN = BUILD / "standin"
APP = STANDIN / "standin-app"
# A step of a program's loop, with 7 kernels and work of each other kind.
STEP = "push:step launch:a:1:20us:6 launch:b:2:50us allocate:4096 upload:64 sync free pop"


def library_path(*folders):
    return ":".join(str(STANDIN / folder) for folder in folders)


def app(steps):
    """tests/standin/app.cpp describes the steps."""
    return [APP, *steps.split()]
