"""What the pages share: the lexicon and the run as they now stand on disk."""

import os
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import jinja2
import polars as pl
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response

from voorval.files import StrPath
from voorval.files.tables import SUFFIXES, write_table
from voorval.learn.recipe import Recipe
from voorval.lexicon import Ontology
from voorval.runs import Run
from voorval.tagger import Tagger

T = TypeVar("T")
PAGE_SIZE = 50
_FAMILIES = 8
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("voorval.web"), autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.filters["number"] = "{:,}".format


class Recent:
    """The results that were last asked for."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = threading.Lock()
        self._items: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            found: T | None = self._items.get(key)
        value = make() if found is None else found
        with self._lock:
            self._items[key] = value
            self._items.move_to_end(key)
            if len(self._items) > self._size:
                self._items.popitem(last=False)
        return value


def last_changes(*paths: StrPath | None) -> tuple[object, ...]:
    return tuple(os.stat(path).st_mtime_ns if path and os.path.exists(path) else None for path in paths)


@dataclass
class Site:
    recipe: Recipe = field(default_factory=Recipe)
    run_folder: StrPath | None = None
    sheet: StrPath = "suggestions.csv"
    link: str | None = None
    curator: str | None = None

    def __post_init__(self) -> None:
        self._taggers = Recent(1)
        self._runs = Recent(1)
        self.results = Recent(64)
        self.uploads = Recent(20)

    def tagger(self) -> Tagger:
        return self._taggers.get(last_changes(*self.recipe.lexicons, self.recipe.ontology), self.recipe.build)

    def run(self) -> Run:
        if not (folder := self.run_folder):
            raise HTTPException(404, "no run")
        run = self._runs.get(last_changes(Path(folder, "manifest.json"), Path(folder, "mentions")), lambda: Run(folder))
        run.check()
        return run

    def of_run(self, key: object, make: Callable[[], T]) -> T:
        return self.results.get((self.run(), repr(key)), make)


def site_of(request: Request) -> Site:
    return request.app.state.site  # type: ignore[no-any-return]


def family(ontology: Ontology, label: str) -> str:
    """Related types share a colour."""
    branches = sorted({t.parent for t in ontology if t.parent})
    lineage = ontology.lineage(label)
    branch = next((name for name in reversed(lineage[:2]) if name in branches), lineage[0])
    return f"f{[*branches, branch].index(branch) % _FAMILIES}"


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    def here(path: str | None = None, **changes: object) -> str:
        """This view's address, with some parameters changed. Any change leads back to the first page."""
        kept = [(k, v) for k, v in request.query_params.multi_items() if v and k not in changes and k != "page"]
        query = urlencode([*kept, *((k, str(v)) for k, v in changes.items() if v is not None)])
        return (path or request.scope["path"]) + f"?{query}" * bool(query)

    context = {"request": request, "given": request.query_params, "site": site_of(request), "here": here, **values}
    return HTMLResponse(_TEMPLATES.get_template(template).render(context), status)


def number_in(request: Request, name: str, default: int, least: int = 0) -> int:
    text = request.query_params.get(name, "").strip()
    if text and not (text.isascii() and text.isdecimal() and len(text) < 13):
        raise HTTPException(400, f"'{text}' is not a number, which {name} must be.")
    return max(int(text), least) if text else default


def download(frames: Iterable[pl.DataFrame], name: str, suffix: str) -> Response:
    if f".{suffix}" not in SUFFIXES:
        raise HTTPException(404, "There is no such format.")
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, f"{name}.{suffix}")
    write_table(frames, path, path.suffix, bom=True)
    return FileResponse(path, filename=path.name, background=BackgroundTask(folder.cleanup))
