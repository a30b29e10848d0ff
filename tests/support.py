"""What several test modules share."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from click.testing import CliRunner
from lxml import etree

from voorval.cli import voorval
from voorval.corpus import Reading, read_documents
from voorval.lexicon import Entry, Lexicon
from voorval.tagger import LexiconTagger

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "data" / "sample"
SAMPLE_LEXICON = ROOT / "data" / "lexicon.csv"
SHARED = ROOT.parent / "shared"
DATA = SHARED / "data"
RELEASE_1 = DATA / "globalise/lexicon/lexicon_release1.csv"
COMMAND = [sys.executable, "-m", "voorval.cli"]

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not in ../shared")


def needs(*names):
    """Skip without these modules, programs or files, except in CI, where that is a failure."""
    missing = [
        name
        for name in names
        if not (shutil.which(name) or os.path.exists(name) or (name.isidentifier() and find_spec(name)))
    ]
    return pytest.mark.skipif(bool(missing) and not os.environ.get("CI"), reason=f"needs {', '.join(missing)}")


def tagger_of(*entries, **options):
    return LexiconTagger(Lexicon([Entry(*entry) for entry in entries]), **options)


def spans(mentions):
    return [(mention.start, mention.end, mention.label) for mention in mentions]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def run(*arguments, status=0, stdin=None):
    """Run a command in this process."""
    result = CliRunner().invoke(voorval, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_process(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, check=False, timeout=120, **options)


def table(result):
    """What a command wrote to a pipe, every column as text."""
    return pl.read_csv(io.BytesIO(result.stdout_bytes), separator="\t", infer_schema=False)


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members, mode="w:gz"):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=mode) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def workbook(path, sheets, hidden=()):
    """Sheets by name, each a list of rows. A cell that is a pair is a formula with its value."""
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if isinstance(cell, tuple):
                        sheet.write_formula(number, column, cell[0], None, cell[1])
                    else:
                        sheet.write(number, column, cell)
            if name in hidden:
                sheet.hide()
            else:
                sheet.activate()
    return path


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def text_of(tmp_path, content, name="input", **reading):
    (document,) = read_documents(write(tmp_path / name, content), Reading(**reading))
    return document.text


def lxml_lines(data):
    lines = etree.fromstring(data).iter("{*}TextLine")
    found = (line.xpath("string(*[local-name()='TextEquiv'][1]/*[local-name()='Unicode'])") for line in lines)
    return [text.replace("\n", " ") for text in found if text.strip()]


def sheet(path):
    return pl.read_csv(path, infer_schema=False)
