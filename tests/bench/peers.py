"""Installs peers under ~/.cache/dimid/, and builds the programs of drivers/."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from harness import BIN, BUILD

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dimid"
DRIVERS = Path(__file__).parent / "drivers"


def _quietly(*command: str | Path) -> None:
    """Standard output is for the results."""
    subprocess.run(command, check=True, stdout=sys.stderr)


@cache
def python(*requirements: str) -> Path:
    """The interpreter of an environment that has these pip requirements."""
    name = hashlib.sha256(" ".join(requirements).encode()).hexdigest()[:12]
    folder = CACHE / "bench" / f"python-{name}"
    if not (folder / "complete").exists():
        _quietly(sys.executable, "-m", "venv", "--clear", folder)
        _quietly(folder / "bin/pip", "install", "--quiet", *requirements)
        (folder / "complete").touch()
    return folder / "bin/python"


def jar(artifact: str) -> Path:
    """GROUP:NAME:VERSION from Maven Central, without its dependencies."""
    _, name, version = artifact.split(":")
    path = CACHE / "bench" / "jars" / f"{name}-{version}.jar"
    if not path.exists():
        options = (f"-Dartifact={artifact}", f"-DoutputDirectory={path.parent}")
        _quietly("mvn", "--quiet", "--batch-mode", "dependency:copy", *options)
    return path


@cache
def java(main: str, *artifacts: str) -> tuple[str, ...]:
    """The command that runs drivers/MAIN.java with these jars."""
    classes = BUILD / "tests" / "bench" / "classes"
    jars = ":".join(str(jar(artifact)) for artifact in artifacts)
    _quietly("javac", "-d", classes, "-cp", jars, "-sourcepath", DRIVERS, DRIVERS / f"{main}.java")
    return ("java", "-cp", f"{classes}:{jars}", main)


@cache
def program(name: str) -> Path:
    """drivers/NAME.c, built against libdimid."""
    _quietly("cmake", "--build", BUILD, "--target", f"bench_{name}")
    return BIN / f"bench_{name}"
