"""polars and pandas frames, wherever a file with a table may go. Neither library is imported to tell one."""

from collections.abc import Iterator
from typing import Any, Protocol, TypeAlias, TypeGuard

from voorval.files import StrPath
from voorval.files.workbooks import cell_text


class Frame(Protocol):
    """A polars or a pandas DataFrame."""

    @property
    def columns(self) -> Any: ...


Table: TypeAlias = StrPath | Frame
FRAME_NAME = "the frame"


def is_frame(value: object) -> TypeGuard[Frame]:
    """Whether it is a polars or pandas frame, or a lazy one."""
    return hasattr(type(value), "columns") and type(value).__name__.endswith("Frame")


def table_name(table: Table) -> str:
    """What messages call it."""
    return FRAME_NAME if is_frame(table) else str(table)


def in_memory(frame: Any) -> Any:
    """A lazy frame collected. A pandas index that has a name becomes a column."""
    if hasattr(frame, "collect_schema"):
        return frame.lazy().collect()
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def index_name(frame: Any) -> str | None:
    """That of a pandas frame's index, if it has one."""
    name = getattr(getattr(frame, "index", None), "name", None)
    return None if name is None else str(name)


def column_texts(column: Any) -> list[str]:
    """Each cell as a spreadsheet would hold it. A missing one is empty."""
    if hasattr(column, "isna"):
        column = column.astype(object).mask(column.isna(), None)
    # pandas makes 3 into 3.0 where a column has gaps.
    return [
        f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else cell_text(cell) for cell in column.to_list()
    ]


def frame_rows(frame: Frame) -> Iterator[list[str]]:
    """The header, and then each row."""
    table = in_memory(frame)
    columns = list(table.get_columns()) if hasattr(table, "get_columns") else [column for _, column in table.items()]
    yield [str(heading) for heading in table.columns]
    yield from map(list, zip(*map(column_texts, columns), strict=True))
