"""What the architecture page says of the code is true."""

import ast
import pkgutil
import re
from collections import defaultdict
from importlib import import_module
from types import ModuleType

import voorval
from support import ROOT

SOURCES = {path: ast.parse(path.read_bytes()) for path in ROOT.glob("*/voorval/**/*.py")}
PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")


def public(tree):
    kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    return {node.name: node for node in tree.body if isinstance(node, kinds) and node.name[0] != "_"}.values()


def test_every_public_thing_says_what_it_is_for():
    assert [
        (path.name, n.name) for path, tree in SOURCES.items() for n in public(tree) if not ast.get_docstring(n)
    ] == []


def test_a_name_has_one_meaning():
    """But each format has its `read` and `write`, and a command is named after its function."""
    homes = defaultdict(list)
    for path, tree in SOURCES.items():
        for node in public(tree) if path.parent.name != "cli" else ():
            homes[node.name].append(path.name)
    # The front door's `tag` adds runs and models to that of `corpus`.
    assert {name for name, paths in homes.items() if len(paths) > 1} == {"read", "write", "tag"}


def test_no_function_shadows_its_module():
    for name in {path.parent.name for path in ROOT.glob("*/voorval/*/__init__.py")}:
        package = import_module(f"voorval.{name}")
        for module in pkgutil.iter_modules(package.__path__):
            assert isinstance(getattr(package, module.name, package), ModuleType), (name, module.name)


def test_the_front_doors_two_lists_agree():
    tree = SOURCES[ROOT / "app" / "voorval" / "__init__.py"]
    typed = {alias.asname for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) for alias in node.names}
    assert typed - {None} == set(voorval.__all__)


def test_the_page_lists_each_package_under_its_root():
    listed = set()
    current = None
    for root, packages in re.findall(r"(?m)^\| (?:`(\w+)` )?\| (`.*?`) \|", PAGE):
        current = root or current
        listed |= {(current, name) for name in re.findall(r"`(\w+)`", packages)}
    on_disk = {(path.parts[len(ROOT.parts)], path.parts[len(ROOT.parts) + 2].removesuffix(".py")) for path in SOURCES}
    assert listed == on_disk - {("app", "__init__")}


def test_the_files_that_the_page_names_exist():
    for name in re.findall(r"`([\w/]+/[\w.]*)`", PAGE):
        assert name == "pending/" or (ROOT / name).exists() or any(ROOT.glob(f"*/voorval/{name}")), name
