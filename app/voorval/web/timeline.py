"""The timeline of Explore. The page fetches it, and need not wait for it."""

from typing import Any

import polars as pl
from starlette.requests import Request
from starlette.responses import Response

from voorval.options import one_of
from voorval.runs import Query
from voorval.runs.counts import Counts
from voorval.runs.provenance import provenance
from voorval.runs.rates import as_corrected
from voorval.runs.stored import StoredRun
from voorval.spelling.dates import parse_period
from voorval.web.explore import query_of
from voorval.web.site import download, render, site_of, text_in

_MOST_SPANS = 40
_PEAKS = 5
_LENGTHS = {"month": 1 / 12, "year": 1, "decade": 10}
"""In years."""


def _by(request: Request) -> str:
    return one_of(_LENGTHS, text_in(request, "by") or "year", "period")


def timeline(request: Request) -> Response:
    """A part of the page."""
    site = site_of(request)
    query = query_of(request)
    by = _by(request)
    return render(
        request, "timeline.html", **site.of_run(("timeline", query, by), lambda: _drawn(site.run(), query, by))
    )


def _in_years(period: int | str) -> float:
    return period if isinstance(period, int) else int(period[:4]) + (int(period[5:]) - 1) / 12


def _drawn(run: StoredRun, query: Query, by: str) -> dict[str, Any]:
    counts = Counts(run, query, [by])
    spans = (
        counts.unplaced()
        .drop_nulls("first")
        .filter(pl.col("count") > 0)
        .top_k(_MOST_SPANS, by="words")
        .sort("first", "last")
        .to_dicts()
    )
    table, is_corrected = as_corrected(counts.table())
    bars: list[dict[str, Any]] = [
        row | _bounds(row["period"], by, query) | {"x": _in_years(row["period"])}
        for row in table.drop_nulls("period").to_dicts()
    ]
    # By the low end of its interval, so that a period with little text is no peak by chance.
    peaks = sorted((bar for bar in bars if bar["count"]), key=lambda bar: -bar["low"])[:_PEAKS]
    return {
        "by": by,
        "length": _LENGTHS[by],
        "bars": bars,
        "peaks": peaks,
        "spans": [span | {"x": _in_years(span["first"]), "last_x": _in_years(span["last"])} for span in spans],
        "is_corrected": is_corrected,
        "notes": [counts.unplaced_note() or "", counts.verdicts_note().replace("`voorval judge`", "“Judge a sample”")],
    }


def _bounds(period: int | str, by: str, query: Query) -> dict[str, object]:
    """A bar leads to just what it counts, also where the query has only a part of its period."""
    name = f"{period:04}" + "s" * (by == "decade") if isinstance(period, int) else period
    first, last = parse_period(name)
    is_first = query.start and parse_period(query.start)[0] > first
    is_last = query.end and parse_period(query.end)[1] < last
    return {"name": name, "from": query.start if is_first else name, "to": query.end if is_last else name}


def timeline_file(request: Request) -> Response:
    """Download the timeline, as a table or a picture."""
    run = site_of(request).run()
    query = query_of(request)
    suffix = request.path_params["suffix"]
    counts = Counts(run, query, [_by(request)])
    about = provenance(run, "stats", query, {"by": _by(request)})
    if suffix != "png":
        return download([counts.table()], "timeline", suffix, about)
    from voorval.runs.charts import draw

    headers = {"content-disposition": 'attachment; filename="timeline.png"'}
    return Response(draw(counts, query.title, suffix, about), media_type="image/png", headers=headers)
