"""Results for a person at a terminal, a pipe or a file."""

import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from voorval.cli.options import files_named
from voorval.errors import VoorvalError, counted
from voorval.files.outputs import refuse_an_input
from voorval.files.receipts import is_store

if TYPE_CHECKING:
    import polars as pl

    from voorval.corpus import Notice

# Text from a file must not steer the terminal.
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_EXAMPLES = 3
_FOLDERS_OF_A_RUN = ("mentions", "documents", "texts", "index", "pending", "events")
_FILES_OF_A_RUN = ("catalogue-", "metadata")


def plain(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else _UNPRINTABLE.sub(" ", str(value))


def print_rows(header: Sequence[str], rows: Sequence[Sequence[object]], err: bool = False) -> None:
    """Aligned columns, numbers to the right."""
    cells = [list(header)] * bool(header)
    cells += [[f"{value:,}" if type(value) is int else plain(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [any(isinstance(row[i], int | float) for row in rows) for i in range(len(widths))]
    for index, row in enumerate(cells):
        aligned = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(row, widths, numeric, strict=True))
        click.secho("  ".join(aligned).rstrip(), bold=(index == 0 and bool(header)) or None, err=err)


def print_concordance(frames: Iterable["pl.DataFrame"]) -> None:
    side = max((shutil.get_terminal_size().columns - 66) // 2, 14)
    for frame in frames:
        for row in frame.iter_rows(named=True):
            place = plain(row["page"] or row["document"])[-24:]
            left = plain(row["left"])[-side:]
            text = plain(row["text"])
            right = plain(row["right"])
            right = right[: max(side + 16 - len(text), 0)]
            marked = click.style(text, bold=True, underline=True)
            place = f"{row['date_start'].year} {place[-19:]}" if row.get("date_start") else place
            click.echo(f"{place:24}  {plain(row['label'])[:21]:21}  {left:>{side}}{marked}{right}")
            for detail in filter(None, (row.get("arguments"), row.get("link"))):
                click.secho(f"{'':24}  {plain(detail)}", dim=True)


def check_output(output: str | None, table: bool = True) -> None:
    """Refuse a bad output name before the work starts."""
    if not output:
        return
    refuse_an_input(output, files_named())
    target = Path(output).resolve()
    for folder in (target.parent, target.parent.parent):
        is_its_own = folder != target.parent and target.parent.name in _FOLDERS_OF_A_RUN
        if (is_its_own or target.name.startswith(_FILES_OF_A_RUN)) and is_store(folder, ["manifest.json"]):
            raise VoorvalError(f"{output} would change the run. Write it somewhere else.")
    if target.exists():
        from voorval.corpus.inputs import is_input_in

        if is_input_in(output, files_named()):
            raise VoorvalError(f"{output} is also an input. Choose another name for the output.")
    if table:
        from voorval.files.results import check_table_output

        check_table_output(output)


def emit(
    frames: Iterable["pl.DataFrame"], output: str | None, concordance: bool = False, for_people: Collection[str] = ()
) -> None:
    from voorval.files.results import save_table
    from voorval.files.tables import write_lines

    if output:
        save_table(frames, output, for_people=for_people)
    elif not sys.stdout.isatty():
        write_lines(frames, sys.stdout.buffer, ".tsv")
    elif concordance:
        print_concordance(frames)
    else:
        frames = list(frames)
        print_rows(frames[0].columns, [row for frame in frames for row in frame.iter_rows()])


class Notices:
    """Names each failure as it happens, counts stray files, and sets the exit status."""

    def __init__(self) -> None:
        self.failed = 0
        self._skipped: Counter[bool] = Counter()
        self._examples: dict[bool, list[str]] = {False: [], True: []}
        """Both by whether the files are voorval's own."""

    def __call__(self, notice: "Notice") -> None:
        from voorval.corpus.sources import EMPTY_FOLDER, OWN_OUTPUT

        if notice.failed:
            self.failed += 1
            click.echo(f"{chr(13) * sys.stderr.isatty()}Failed: {plain(notice)}", err=True)
        elif notice.cause != EMPTY_FOLDER:
            is_ours = notice.cause == OWN_OUTPUT
            self._skipped[is_ours] += 1
            if self._skipped[is_ours] <= _EXAMPLES:
                self._examples[is_ours].append(plain(os.path.basename(notice.place)))

    def require_documents(self, documents: int) -> None:
        if not documents:
            self._report_strays()
            raise VoorvalError("no document could be read." if self.failed else "no documents in the input.")

    def finish(self) -> None:
        self._report_strays()
        if self.failed:
            click.echo(f"{counted(self.failed, 'input')} failed.", err=True)
            sys.stdout.flush()
            raise click.exceptions.Exit(1)

    def _report_strays(self) -> None:
        for is_ours, count in sorted(self._skipped.items()):
            what = f"{counted(count, 'result')} of voorval's own" if is_ours else counted(count, "stray file")
            more = ", ..." if count > _EXAMPLES else ""
            click.echo(f"Skipped {what} ({', '.join(self._examples[is_ours])}{more}).", err=True)
