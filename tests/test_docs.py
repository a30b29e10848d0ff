"""The manual's examples run, and print what it shows."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from support import COMMAND, ROOT, needs, run
from voorval.cli import reference, voorval

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def on_a_terminal(arguments):
    """What a command prints to a terminal's standard output, without its colours."""
    ours, theirs = os.openpty()
    environment = os.environ | {"COLUMNS": "120"}
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=subprocess.DEVNULL, env=environment) as process:
        os.close(theirs)
        printed = b""
        try:
            while block := os.read(ours, 4096):
                printed += block
        except OSError:
            pass
    os.close(ours)
    assert process.returncode == 0
    return re.sub(r"\x1b\[\d*m|\r", "", printed.decode())


def check_commands(block):
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", block):
        program, *arguments = shlex.split(command)
        if shown and sys.platform != "win32":
            printed = on_a_terminal(arguments)
            assert doctest.OutputChecker().check_output(shown, printed, FLAGS), printed
        else:
            {"cp": shutil.copy, "voorval": run}[program](*arguments)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=needs("gensim")) if "$ voorval expand train" in page.read_text("utf-8") else page
        for page in PAGES
    ],
    ids=lambda page: page.name,
)
def test_the_examples_print_what_is_shown(page, here):
    shutil.copytree(ROOT / "data", here / "data")
    names = {}
    for kind, block in re.findall(r"```(console|pycon)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if kind == "console":
            check_commands(block)
        else:
            examples = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(examples, clear_globs=False).failed
            names = examples.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([\w-]*)\)", page.read_text("utf-8")):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in linked.read_text("utf-8").lower()


def test_the_command_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == reference.markdown()


def test_every_option_has_help_and_every_command_an_example_with_real_options():
    for path, command in reference.commands(voorval):
        example = run(*path, "--help").output.partition("Example:")[2].split("\n\n")[0].split()
        assert example[: len(path) + 1] == ["voorval", *path]
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in example if re.match(r"--?\w", word)} <= known
        assert all(option.help for option in command.params if option.param_type_name == "option"), path
