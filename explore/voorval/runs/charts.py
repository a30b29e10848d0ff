"""Charts of a run's statistics."""

import io
from collections.abc import Iterator
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from voorval.document import STATUSES
from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.outputs import output_file, unless_marked
from voorval.files.tables import About
from voorval.formats.markup import NOT_XML
from voorval.runs.counts import Counts
from voorval.runs.rates import as_corrected

_COLOURS = ["#1f4e79", "#c8553d", "#e0a030", "#3f8f6b", "#7a5aa6", "#5fa8d3"]
_MARKERS = "osD^vP"
_HATCHES = ["", "///", "...", "xxx", "\\\\\\", "---"]
_GREY = "#b9b9b4"
_STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "font.size": 9,
}
_RATE = "per 10,000 words, with 95% interval"
_MOST_BARS = _MOST_SPANS = 40


class Chart:
    """A picture that a notebook shows."""

    def __init__(self, counts: Counts | pl.DataFrame, title: str) -> None:
        self._title = title
        self._png = draw(counts, title, "png")

    def __repr__(self) -> str:
        return f"<Chart: {self._title}>"

    def _repr_png_(self) -> bytes:
        return self._png


def draw(counts: Counts | pl.DataFrame, title: str, format: str, about: About = None) -> bytes:
    """A timeline or bars for counts; a grid for a table of co-occurrence. The format is png or svg."""
    with rc_context(_STYLE):
        if isinstance(counts, pl.DataFrame):
            figure = _grid(counts)
        else:
            figure = _timeline(counts) if "period" in counts.keys else _bars(counts)
        figure.suptitle(fill(_shown(title), 80), x=0.01, ha="left", fontweight="bold", fontsize=12)
        notes = (fill(_shown(note), 150, max_lines=3) for note in (*_notes(counts), *(about or {}).values()))
        figure.supxlabel("\n".join(notes), x=0.01, ha="left", fontsize=7)
        image = io.BytesIO()
        figure.savefig(image, format=format, dpi=130)
    return image.getvalue()


def save_chart(counts: Counts | pl.DataFrame, title: str, path: StrPath, about: About) -> None:
    """The suffix, .png or .svg, chooses the format."""
    with output_file(path, unless_marked(lambda start: b"Matplotlib" in start)) as temporary:
        temporary.write_bytes(draw(counts, title, Path(path).suffix.lower()[1:], about))


def _notes(counts: Counts | pl.DataFrame) -> Iterator[str]:
    if isinstance(counts, pl.DataFrame):
        return
    table = counts.table()
    yield from filter(None, [counts.unplaced_note()])
    if "negated" in table.columns and (others := table.select(pl.sum_horizontal(STATUSES[1:]).sum()).item()):
        yield f"{others:,} of these were only planned, or did not happen. --status happened leaves them out."
    yield counts.verdicts_note() if "corrected" in table.columns else "The intervals do not allow for wrong hits."


def _drawn(table: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    table, is_corrected = as_corrected(table)
    return table, f"Right mentions, estimated from verdicts, {_RATE}" if is_corrected else f"Mentions {_RATE}"


def _name(keys: list[str]) -> pl.Expr:
    return pl.concat_str(
        [pl.col(key).cast(pl.String).fill_null("?") for key in keys] or [pl.lit("all")], separator=", "
    )


def _shown(text: str) -> str:
    """Users' text may hold control characters, which SVG cannot."""
    return NOT_XML.sub(" ", text)


def _in_years(table: pl.DataFrame, column: str) -> pl.Expr:
    period = pl.col(column)
    if table[column].dtype != pl.String:
        return period
    return period.str.head(4).cast(pl.Int64) + (period.str.tail(2).cast(pl.Int64) - 1) / 12


def _dated(table: pl.DataFrame) -> pl.DataFrame:
    return table.drop_nulls("period").with_columns(x=_in_years(table, "period"))


def _timeline(counts: Counts) -> Figure:
    assert counts.periods
    table, measure = _drawn(counts.table())
    table = _dated(table).with_columns(series=_name([key for key in counts.keys if key != "period"]))
    spans = counts.unplaced().drop_nulls("first")
    if table.is_empty() and spans.is_empty():
        raise VoorvalError("nothing to draw: no dated document fits. Check the filters and the metadata.")
    figure = Figure(figsize=(9, 7), layout="constrained")
    rates, shares, amounts = figure.subplots(3, sharex=True, height_ratios=[3, 1.6, 1])
    length = counts.periods.years or 1 / 12
    largest = table.group_by("series").agg(pl.col("count").sum()).sort("count", "series", descending=True)["series"]
    for name, colour, marker in zip(largest, _COLOURS, _MARKERS, strict=False):
        x, rate, low, high = table.filter(series=name).select("x", "rate", "low", "high").to_numpy().T
        label = _shown(name) if len(largest) > 1 else None
        rates.errorbar(
            x,
            rate,
            [(rate - low).clip(0), (high - rate).clip(0)],
            fmt=marker,
            color=colour,
            markersize=4,
            elinewidth=1,
            label=label,
        )
    # With several series, one line for all of them would seem to belong to one.
    _wider_spans(rates if len(largest) <= 1 else None, amounts, spans, length, str(counts.periods))
    if len(largest) > 1 or spans.height:
        rates.legend(frameon=False, loc="upper left")
    rates.set_ylim(bottom=0)
    left_out = f" (the {len(_COLOURS)} largest of {len(largest):,} series)" if len(largest) > len(_COLOURS) else ""
    rates.set_title(measure + left_out, loc="left")
    _form_shares(shares, _dated(counts.forms()), 0.8 * length)
    text = table.unique(["x", *counts.text_keys]).group_by("x").agg(pl.col("words").sum())
    amounts.bar(text["x"], text["words"], 0.8 * length, color=_GREY)
    amounts.yaxis.set_major_formatter(EngFormatter())
    amounts.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    amounts.ticklabel_format(axis="x", useOffset=False)
    amounts.set_title("Words of text", loc="left")
    return figure


def _wider_spans(rates: Any, amounts: Any, spans: pl.DataFrame, length: float, period: str) -> None:
    """Text that is dated more widely than a period is drawn across all that it may lie in."""
    spans = spans.top_k(_MOST_SPANS, by="words")
    if spans.is_empty():
        return
    starts = spans.select(_in_years(spans, "first")).to_series() - 0.4 * length
    ends = spans.select(_in_years(spans, "last")).to_series() + 0.4 * length
    if rates:
        rates.hlines(spans["rate"], starts, ends, _COLOURS[1], "dashed", label=f"Dated more widely than one {period}")
    per_period = spans["words"] * length / (ends - starts + 0.2 * length)
    amounts.bar(
        starts, per_period, ends - starts, align="edge", fill=False, hatch="////", edgecolor=_COLOURS[1], lw=0.5
    )


def _form_shares(axes: Any, forms: pl.DataFrame, width: float) -> None:
    totals = forms.group_by("x").agg(total=pl.col("count").sum()).sort("x")
    top = forms.group_by("form").agg(pl.col("count").sum()).sort("count", "form", descending=True)["form"]
    below = np.zeros(totals.height)
    for form, colour, hatch in zip(top, _COLOURS, _HATCHES, strict=False):
        own = totals.join(
            forms.filter(form=form).group_by("x").agg(pl.col("count").sum()), on="x", how="left", maintain_order="left"
        )
        share = (own["count"].fill_null(0) / own["total"]).to_numpy() * 100
        axes.bar(
            totals["x"],
            share,
            width,
            bottom=below,
            color=colour,
            hatch=hatch,
            edgecolor="white",
            linewidth=0,
            label=_shown(form),
        )
        below += share
    axes.bar(totals["x"], 100 - below, width, bottom=below, color=_GREY, label="other forms")
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    axes.set_title("The forms behind the count, in percent", loc="left")


def _bars(counts: Counts) -> Figure:
    whole, measure = _drawn(counts.table())
    table = whole.head(_MOST_BARS).with_columns(name=_name(counts.keys)).reverse()
    figure = Figure(figsize=(8, 1.4 + 0.22 * table.height), layout="constrained")
    axes = figure.subplots()
    rate, low, high = table.select("rate", "low", "high").to_numpy().T
    axes.barh(
        range(table.height),
        rate,
        tick_label=[_shown(name) for name in table["name"]],
        xerr=[(rate - low).clip(0), (high - rate).clip(0)],
        color=_COLOURS[-1],
        ecolor="#333",
    )
    left_out = f" (the {_MOST_BARS} largest counts of {whole.height:,})" if whole.height > _MOST_BARS else ""
    axes.set_xlabel(measure + left_out)
    axes.margins(y=0.01)
    return figure


def _grid(pairs: pl.DataFrame) -> Figure:
    labels = list(dict.fromkeys(label for pair in pairs.select("label", "other").iter_rows() for label in pair))[:25]
    grid = np.full((max(len(labels), 1),) * 2, np.nan)
    for first, second, lift in pairs.select("label", "other", "lift").iter_rows():
        if first in labels and second in labels:
            grid[labels.index(first), labels.index(second)] = grid[labels.index(second), labels.index(first)] = lift
    figure = Figure(figsize=(9, 8), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(grid, cmap="cividis"), label="Pages with both types, as a multiple of chance")
    labels = [_shown(label) for label in labels]
    axes.set_xticks(range(len(labels)), labels, rotation=90)
    axes.set_yticks(range(len(labels)), labels)
    return figure
