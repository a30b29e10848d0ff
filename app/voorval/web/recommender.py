"""INCEpTION's external recommender protocol."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from voorval.annotations.learner import Learner
from voorval.annotations.recommending import Recommendation, opened_by_user, recommend


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise HTTPException(400, f"This is not a request of INCEpTION's external recommender ({error!r}).") from error


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not a string")
    return value


def _asked(metadata: Any) -> Recommendation:
    span = metadata.get("range")
    return Recommendation(
        layer=_text(metadata["layer"]),
        feature=_text(metadata["feature"]),
        anchoring=metadata.get("anchoringMode", "tokens").lower(),
        cross_sentence=bool(metadata.get("crossSentence", True)),
        span=(int(span["begin"]), int(span["end"])) if span else None,
    )


def _project(metadata: Any) -> tuple[str, ...]:
    return tuple(str(metadata.get(name)) for name in ("projectId", "layer", "feature"))


def _user(document: Any) -> str | None:
    return None if document.get("userId") is None else str(document["userId"])


async def predict(request: Request) -> Response:
    """Answer with the document and our suggestions in it."""
    with _well_formed():
        body = await request.json()
        xmi = body["document"]["xmi"].encode()
        types = body["typeSystem"].encode()
        asked = _asked(body["metadata"])
        user = _user(body["document"])
    learner: Learner = request.app.state.learner

    def answer() -> bytes:
        return recommend(xmi, types, asked, learner.tagger(_project(body["metadata"]), user))

    return JSONResponse({"document": (await run_in_threadpool(answer)).decode()})


async def learn(request: Request) -> Response:
    """Answer at once, and learn from the documents in the background."""
    with _well_formed():
        body = await request.json()
        files = [(_user(document), document["xmi"].encode()) for document in body["documents"]]
        asked = _asked(body["metadata"])
    # A label on a whole sentence says nothing about which of its words are a trigger.
    if asked.anchoring != "sentences":
        learner: Learner = request.app.state.learner
        for user, documents in (await run_in_threadpool(opened_by_user, files, asked)).items():
            learner.submit(_project(body["metadata"]), user, documents, asked.kind)
    return Response(status_code=204)
