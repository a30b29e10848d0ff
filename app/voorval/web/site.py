"""What the pages share: the lexicon and the run as they now stand on disk."""

import os
import tempfile
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

import jinja2
import polars as pl
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response

from voorval.errors import VoorvalError
from voorval.expand.sheet import lexicon_named_in
from voorval.files import StrPath
from voorval.files.tables import SUFFIXES, About, write_table
from voorval.learn.recipe import Recipe
from voorval.lexicon import Lexicon
from voorval.options import listed
from voorval.runs import Run
from voorval.runs.contexts import CLOSE, OPEN
from voorval.runs.recent import Recent
from voorval.runs.recipe import remembered
from voorval.runs.stored import StoredRun
from voorval.runs.verdicts import verdicts_version
from voorval.spelling.dates import period_text
from voorval.tagger import Tagger

T = TypeVar("T")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("voorval.web"), autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["pieces"] = lambda context: context.replace(CLOSE, OPEN).split(OPEN)
_TEMPLATES.globals["period"] = period_text


def last_changes(*sources: object) -> tuple[int | None, ...]:
    """When each of those that are files was last written, for use as a key."""
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    return tuple(os.stat(path).st_mtime_ns if os.path.exists(path) else None for path in paths)


@dataclass
class Site:
    """What a server was started with."""

    recipe: Recipe = field(default_factory=Recipe)
    run_folder: StrPath | None = None
    sheet: StrPath = "suggestions.csv"
    link: str | None = None
    curator: str | None = None
    is_shared: bool = False
    """Whether others can reach it, so that each browser has to give its curator's name."""

    def __post_init__(self) -> None:
        self._taggers = Recent(1)
        self._lexicons = Recent(1)
        self.boards = Recent(2)
        self.update: Future[pl.DataFrame] | None = None
        """The last time that the run was brought up to date, which may still be going on."""
        self._run: Run | None = None
        self.results = Recent(64)
        self.uploads = Recent(20)

    @property
    def lexicon_files(self) -> list[StrPath]:
        """Those that the server was started with."""
        return [source for source in listed(self.recipe.lexicons) if isinstance(source, str | os.PathLike)]

    @property
    def lexicon_version(self) -> Hashable:
        """Changes when the lexicon does."""
        return last_changes(*self.lexicon_files, self.recipe.ontology)

    def adopt_a_lexicon(self) -> None:
        """Where none was named: the run's, or else the one that the sheet was made for."""
        if listed(self.recipe.lexicons) or listed(self.recipe.models):
            return
        options = remembered(self.run().manifest, self.run_folder) if self.run_folder else {}
        files = options.get("lexicon")
        if files and all(map(os.path.exists, [*files, *listed(options["ontology"])])):
            self.recipe = replace(self.recipe, lexicons=files, ontology=self.recipe.ontology or options["ontology"])
            return
        # A sheet that cannot be read says so under Curate.
        with suppress(VoorvalError):
            self.recipe = replace(self.recipe, lexicons=lexicon_named_in(self.sheet) or ())

    def is_about_the_run(self) -> bool:
        """Whether the lexicon stands for the run's. The bundled one does not, for a run that was made with another."""
        if not self.run_folder or not self.run().manifest["lexicon_hash"]:
            return False
        return bool(self.lexicon_files) or remembered(self.run().manifest, self.run_folder).get("lexicon") == []

    def run_is_behind(self) -> bool:
        """Whether the run was made with another state of the lexicon."""
        try:
            return self.is_about_the_run() and self.run().manifest["lexicon_hash"] != self.lexicon().checksum
        except VoorvalError:
            return False

    def tagger(self) -> Tagger:
        """Made anew when a lexicon has changed."""
        return self._taggers.get(self.lexicon_version, self.recipe.build)

    def lexicon(self) -> Lexicon:
        """As it stands now."""
        return self._lexicons.get(self.lexicon_version, self.recipe.lexicon)

    def run(self) -> StoredRun:
        """The run as it stands now."""
        if not self.run_folder:
            raise HTTPException(404, "no run")
        if self._run is None:
            self._run = Run(self.run_folder)
        return self._run.stored

    def of_run(self, key: object, make: Callable[[], T]) -> T:
        """A result that is kept until the run or its verdicts change."""
        return self.results.get((self.run(), verdicts_version(self.run()), repr(key)), make)


def site_of(request: Request) -> Site:
    """The site that a request came to."""
    return request.app.state.site  # type: ignore[no-any-return]


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """A page from a template."""

    def here(path: str | None = None, **changes: object) -> str:
        """This view's address, with some parameters changed. Any change leads back to the first page."""
        kept = [(k, v) for k, v in request.query_params.multi_items() if v and k not in changes and k != "page"]
        query = urlencode([*kept, *((k, str(v)) for k, v in changes.items() if v is not None)])
        path = path or request.scope["path"]
        return f"{path}?{query}" if query else path

    context = {"request": request, "given": request.query_params, "site": site_of(request), "here": here, **values}
    return HTMLResponse(_TEMPLATES.get_template(template).render(context), status, _caching(request))


def _caching(request: Request) -> dict[str, str]:
    """Back must not bring up decisions as they once were."""
    return (
        {"cache-control": "no-store"}
        if request.scope["path"].startswith(("/curate", "/read", "/judge", "/events"))
        else {}
    )


def text_in(request: Request, name: str) -> str | None:
    """A value in the address, unless it is blank."""
    return request.query_params.get(name, "").strip() or None


def number_in(request: Request, name: str, default: int, least: int = 0) -> int:
    """A number in the address, or the default."""
    text = request.query_params.get(name, "").strip()
    if text and not (text.isascii() and text.isdecimal() and len(text) < 13):
        raise HTTPException(400, f"'{text}' is not a number, which {name} must be.")
    return max(int(text), least) if text else default


def download(frames: Iterable[pl.DataFrame], name: str, suffix: str, about: About = None) -> Response:
    """A table as a file, in the format of the suffix."""
    if f".{suffix}" not in SUFFIXES:
        raise HTTPException(404, "There is no such format.")
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, f"{name}.{suffix}")
    write_table(frames, path, path.suffix, bom=True, about=about)
    return FileResponse(path, filename=path.name, background=BackgroundTask(folder.cleanup))
