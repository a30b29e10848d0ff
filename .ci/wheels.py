"""Checks that a plain install needs no compiler, on each platform and Python: `python .ci/wheels.py`.

pip judges markers by the machine that it runs on, so ours are judged here, and pip only looks for the wheels.
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
LINUX = ("manylinux_2_28", "manylinux_2_27", "manylinux_2_26", "manylinux_2_24", "manylinux2014")
PLATFORMS = {
    ("linux", "x86_64"): [f"{tag}_x86_64" for tag in LINUX],
    ("linux", "aarch64"): [f"{tag}_aarch64" for tag in LINUX],
    ("darwin", "x86_64"): ["macosx_14_0_x86_64"],
    ("darwin", "arm64"): ["macosx_14_0_arm64"],
    ("win32", "AMD64"): ["win_amd64"],
    ("win32", "ARM64"): ["win_arm64"],
}


def needed(python, system, machine):
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]
    place = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    for requirement in map(Requirement, project["dependencies"]):
        if requirement.marker is None or requirement.marker.evaluate(place):
            yield f"{requirement.name}{requirement.specifier}"


failures = 0
with tempfile.TemporaryDirectory() as folder:
    for (system, machine), tags in PLATFORMS.items():
        for python in PYTHONS:
            command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary", ":all:", "--dest", folder]
            command += ["--python-version", python, *(f"--platform={tag}" for tag in tags)]
            result = subprocess.run([*command, *needed(python, system, machine)], capture_output=True, text=True)
            failures += result.returncode != 0
            print(system, machine, python, result.stderr.strip() if result.returncode else "ok", flush=True)
sys.exit(min(failures, 1))
