"""The folder that an export is written to."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TextIO

from voorval.files.outputs import OutputFolder, refuse_an_input
from voorval.formats.project import Collected, FileContent, Files

_FORBIDDEN = re.compile(r"""[<>:"/\\|?*#%&{}$!@+'`=\x00-\x1f]|^[-.]""")
_ENDINGS = re.compile(r"(?i)(\.(txt|xml|xmi|html|hocr|tsv|conll|jsonl?|gz))+$")
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")


def without_endings(name: str) -> str:
    """A document's name without the suffixes of its format."""
    return _ENDINGS.sub("", name)


class ExportFolder:
    """Gives files names that INCEpTION and every file system accept, and none twice."""

    def __init__(
        self, output: OutputFolder, collected: Collected | None, inputs: Sequence[str], stack: ExitStack
    ) -> None:
        self._output = output
        self._collected = collected
        self._inputs = inputs
        self._real_inputs = set(map(os.path.realpath, inputs))
        self._stack = stack
        self._stems = {"typesystem"}
        self._file: TextIO | None = None

    def add(self, document: str, files: Files, origins: Sequence[str], suggestions: bool) -> str:
        """Write one document's files, given by their endings, and return the name that they share."""
        if self._collected:
            for _, content in files:
                self._append(str(content), self._collected)
            self._output.describe(self._collected.name, self._inputs, self._collected.name, suggestions)
            return self._collected.name
        stem = self._free_stem(document)
        for ending, content in files:
            name = stem + _FORBIDDEN.sub("_", f"x{ending[-55:]}")[1:]
            self._output.describe(name, origins, stem, suggestions)
            self.write(name, content)
        return stem

    def write(self, name: str, content: FileContent) -> None:
        """Write a file under just this name."""
        if os.path.realpath(self._output.path / name) in self._real_inputs:
            refuse_an_input(self._output.path / name, self._inputs)
        if isinstance(content, str):
            content = content.encode()
        with self._output.file(name).open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)

    def _free_stem(self, document: str) -> str:
        base = _FORBIDDEN.sub("_", without_endings(document)).encode()[-140:].decode(errors="ignore")
        base = _FORBIDDEN.sub("_", base) if base and not _RESERVED.match(base) else f"_{base}"
        stem = base
        number = 1
        while stem.casefold() in self._stems:
            number += 1
            stem = f"{base}_{number}"
        self._stems.add(stem.casefold())
        return stem

    def _append(self, content: str, collected: Collected) -> None:
        if self._file is None:
            path = self._output.file(collected.name)
            self._file = self._stack.enter_context(path.open("w", encoding="utf-8", newline=""))
            self._stack.callback(self._file.write, collected.close)
            self._file.write(collected.opening + content)
        else:
            self._file.write(collected.separator + content)
