"""Judge: a random sample of hits, and people's verdicts on them."""

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from voorval.runs.counts import Counts
from voorval.runs.judging import Judgement, record_verdicts, sheet_to_judge, unjudged
from voorval.runs.provenance import provenance
from voorval.runs.rates import JUDGE_MORE
from voorval.runs.verdicts import KEPT_CONTEXT
from voorval.web.deciding import curator_of
from voorval.web.explore import query_of
from voorval.web.site import download, render, site_of

_ON_A_PAGE = 25
_IN_A_SHEET = 100
_LONGEST_NOTE = 2000


def judge_page(request: Request) -> Response:
    """The next hits that have no verdict."""
    site = site_of(request)
    query = query_of(request)
    hits = unjudged(site.run(), query)
    rows = next(hits.rows(0, _ON_A_PAGE, site.link, KEPT_CONTEXT, marked=True)).to_dicts()
    return render(
        request,
        "judge.html",
        query=query,
        rows=rows,
        left=hits.total,
        ontology=site.run().ontology,
        note=_note(request),
    )


def _note(request: Request) -> str:
    counts = Counts(site_of(request).run(), query_of(request), [])
    if not counts.is_judged:
        return "Judge from the top down: the first ones are a random sample."
    return counts.verdicts_note().removesuffix(JUDGE_MORE)


def sample_file(request: Request) -> Response:
    """Download the next hits as a sheet, for `voorval judge` to take back."""
    site = site_of(request)
    query = query_of(request)
    sheet = sheet_to_judge(unjudged(site.run(), query), _IN_A_SHEET, site.link, None)
    return download([sheet], "sample", request.path_params["suffix"], provenance(site.run(), "judge", query))


async def take_verdict(request: Request) -> Response:
    """Save the verdict in the request's JSON. The answer says where the sample now stands."""
    try:
        given = await request.json()
        document, label, verdict, note = (str(given[name]) for name in ("document", "label", "verdict", "note"))
        start, end = (min(abs(int(given[name])), 1 << 50) for name in ("start", "end"))
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise HTTPException(400, "Send an object with document, start, end, label, verdict and note.") from error
    if not (curator := curator_of(request)):
        return JSONResponse({"ask": "name"}, 409)
    judgement = Judgement(document, start, end, label, verdict, note[:_LONGEST_NOTE])
    (saved,) = await run_in_threadpool(record_verdicts, site_of(request).run(), [judgement], curator, "web")
    return JSONResponse({"verdict": saved.verdict, "progress": await run_in_threadpool(_note, request)})
