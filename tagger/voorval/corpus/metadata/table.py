"""Reads tables of metadata."""

import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import polars as pl

from voorval.corpus.metadata import keys, periods
from voorval.corpus.unpack import printable
from voorval.errors import ContentError, counted, warn
from voorval.files import StrPath
from voorval.files.frames import FRAME_NAME, Table, frame_rows, index_name, is_frame, table_name
from voorval.files.receipts import digest
from voorval.files.sheets import Sheet, loose, open_sheets, row_place, unescape
from voorval.options import OneOrMany, listed
from voorval.spelling.dates import Months

DATES = ("date_start", "date_end")
# A fact's name holds no space, so these cannot clash with one.
KEY = "the key"
ROLE = "the role"
FILE = "the file"
ROW = "the row"
_ANY_KEY = tuple(heading for headings in keys.HEADINGS.values() for heading in headings)
_COLUMNS = {"key": _ANY_KEY, **keys.HEADINGS, **periods.HEADINGS}
_IN_RESULTS = (
    *("document", "page", "line", "start", "end", "text", "form", "label", "relation", "layer", "source", "score"),
    *("left", "right", "box", "trigger", "link", "arguments", "doc", "part", "later_parts", "row", "entry", "key"),
    *("type", "period", "count", "rate", "low", "high", "words", "documents", "forms", "all", "unplaced"),
)

MetadataSource: TypeAlias = "OneOrMany[Table | Metadata]"


class Metadata:
    """Rows of facts, each under a key that names documents."""

    def __init__(self, table: pl.DataFrame) -> None:
        """The table has KEY, ROLE, FILE and ROW; then the two dates, and any other facts as text."""
        self.table = table

    @classmethod
    def load(cls, sources: "MetadataSource", months: Months | None = None, id_column: str = "id") -> "Metadata":
        """Read one table or several, which add to each other's facts. `id_column` is that of the documents."""
        tables = []
        for source in listed(sources):
            if isinstance(source, Metadata):
                tables.append(source.table)
                continue
            # A table of documents may be its own metadata, whatever it calls its ids.
            own_id = (index_name(source) or id_column) if id_column == "id" else id_column
            columns = _COLUMNS | {"key": (*_ANY_KEY, own_id), "id": (id_column, "id", own_id)}
            with open_sheets(source, columns, ["key"]) as sheets:
                own = pl.concat((_read(sheet, source, months) for sheet in sheets), how="diagonal")
                tables.append(_without_repeats(own))
        return cls(pl.concat(tables, how="diagonal"))

    @classmethod
    def of(cls, sources: "MetadataSource", language: StrPath = "none", id_column: str = "id") -> "Metadata | None":
        """For a `metadata` option, which may be empty. The language gives the names of the months."""
        given = listed(sources)
        if not given:
            return None
        from voorval.spelling.variants import Rules

        return cls.load(given, Rules.load(language).months, id_column)

    def __repr__(self) -> str:
        return f"<Metadata: {counted(self.table.height, 'key')} with {', '.join(self.columns)}>"

    @property
    def columns(self) -> list[str]:
        """The names of the facts."""
        return [name for name in self.table.columns if name not in (KEY, ROLE, FILE, ROW)]

    @property
    def has_dates(self) -> bool:
        """Whether any row has a date."""
        return bool(self.table["date_start"].is_not_null().any())

    def without_facts_of(self, newer: "Metadata") -> "Metadata | None":
        """What other files say in columns that the newer table has not filled; None if that is nothing."""
        replaced = [name for name in self.columns if name in newer.columns and newer.table[name].is_not_null().any()]
        rest = self.table.filter(~pl.col(FILE).is_in(newer.table[FILE].implode())).drop(set(replaced) - set(DATES))
        rest = rest.with_columns(pl.lit(None, pl.Date).alias(name) for name in DATES if name in replaced)
        rest = rest.filter(pl.any_horizontal(pl.exclude(KEY, ROLE, FILE, ROW).is_not_null()))
        return Metadata(rest) if rest.height else None

    def updated(self, newer: "Metadata") -> "Metadata":
        """With the newer rows too. They replace the earlier ones of their file, and the earlier facts of their key."""
        earlier = self.table.filter(~pl.col(FILE).is_in(newer.table[FILE].implode()))
        earlier_keys = _comparable_keys(earlier)
        newer_keys = _comparable_keys(newer.table)
        for name in set(newer.columns).intersection(self.columns):
            is_replaced = earlier_keys.is_in(newer_keys.filter(newer.table[name].is_not_null()).implode())
            earlier = earlier.with_columns(pl.when(~is_replaced).then(name))
        return Metadata(pl.concat([earlier, newer.table], how="diagonal"))


def _comparable_keys(table: pl.DataFrame) -> pl.Series:
    return pl.Series([keys.comparable(key) for key in table[KEY]], dtype=pl.String)


def _read(sheet: Sheet, source: Table, months: Months | None) -> pl.DataFrame:
    places = []
    rows = []
    for number, cells in sheet.rows:
        places.append(row_place(sheet.title, number))
        rows.append([unescape(cell.strip()) for cell in cells])
    for name in sheet.positions.keys() & {*keys.HEADINGS, "year", "month", "day"}:
        for cells in rows:
            cells[sheet.positions[name]] = keys.whole(cells[sheet.positions[name]])
    facts = _facts(sheet, rows, places, months)
    at = sheet.positions
    by_role = keys.keys_by_role({name: [cells[at[name]] for cells in rows] for name in keys.HEADINGS if name in at})
    nameless = [place for place, *own in zip(places, *by_role.values(), strict=True) if not any(own)]
    if nameless:
        warn(
            f"{table_name(source)}, {nameless[0]}: names no document, and is left out ({len(nameless):,} such in all)."
        )
    about: dict[str, pl.Expr | pl.Series] = {
        FILE: pl.lit(_origin(source)),
        ROW: pl.Series(places, dtype=pl.String),
    }
    tables = (
        facts.with_columns(pl.Series(KEY, cells, pl.String), pl.lit(role).alias(ROLE), **about)
        for role, cells in by_role.items()
    )
    return pl.concat(tables).filter(pl.col(KEY) != "")


def _origin(source: Table) -> str:
    """A newer table of the same origin replaces an earlier one. A frame is known by its content."""
    if is_frame(source):
        return f"{FRAME_NAME} {digest(list(frame_rows(source)))[:6]}"
    return printable(os.path.realpath(str(source)))


def _facts(sheet: Sheet, rows: Sequence[Sequence[str]], places: Sequence[str], months: Months | None) -> pl.DataFrame:
    dates = periods.DateColumns(sheet, rows, months)
    found = []
    for place, cells in zip(places, rows, strict=True):
        try:
            found.append(dates.period(cells) or (None, None))
        except ContentError as error:
            raise ContentError(f"{place}: {error} Leave a date that is not known empty.") from error
    columns = {name: pl.Series([period[side] for period in found], dtype=pl.Date) for side, name in enumerate(DATES)}
    for position, heading in enumerate(sheet.header):
        is_the_name = position == sheet.positions["key"] and loose(heading) in ("document", "id")
        if heading and position not in dates.positions and not is_the_name:
            columns[_free_name(heading, columns)] = pl.Series(
                [cells[position] or None for cells in rows], dtype=pl.String
            )
    return pl.DataFrame(columns)


def _free_name(heading: str, taken: Mapping[str, object]) -> str:
    name = "_".join(heading.lower().split())
    while name in _IN_RESULTS or name in taken:
        name = f"meta_{name}"
    return name


def _without_repeats(table: pl.DataFrame) -> pl.DataFrame:
    table = table.with_columns(_comparable_keys(table).alias("the name"))
    table = table.unique(pl.exclude(KEY, ROW), keep="first", maintain_order=True)
    clashes = table.filter(pl.struct("the name", ROLE).is_duplicated())
    if clashes.height:
        key = clashes["the name"][0]
        first, second, *_ = clashes.filter(pl.col("the name") == key)[ROW]
        both = f"rows {first[4:]} and {second[4:]}" if first.startswith("row ") else f"{first} and {second}"
        raise ContentError(f"{both}: '{key}' is described twice, differently. Keep one row.")
    return table.drop("the name")
