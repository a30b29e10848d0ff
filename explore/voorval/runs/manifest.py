"""What a run knows about itself. Nothing in its folder counts unless the manifest lists it."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, TypedDict

from voorval.spelling.variants import Rules

FORMAT_VERSION = 2


class RunInput(TypedDict):
    """A file, folder or archive that the run is made from."""

    id: str
    given: str
    """As it was first typed, which is how a repeated document name is told apart."""
    path: str
    relative: str
    """The way to it from the run, for when both are moved."""
    sample: list[str]
    """Fingerprints of some of its files, for when it alone is moved."""
    unfinished: bool
    """Whether the run is known to lack documents of it."""


class Seal(TypedDict):
    """What shows that a file is as it was written."""

    fingerprint: str
    time: int


class StoredPart(TypedDict):
    """Some of the run's documents, with a file in each table."""

    id: str
    job: str
    inputs: list[str]
    """The ids of those that it has documents of."""
    stretches: int
    seals: dict[str, Seal]
    """Of its file in each table."""


class StoredFile(Seal):
    """A table that is no part's: the metadata, or one of the catalogue's."""

    name: str


class Failure(TypedDict):
    """An input that could not be read."""

    input: str
    cause: str


class Catalogue(TypedDict):
    """The stored lists of documents, stretches and words, and what they were made from."""

    files: dict[str, StoredFile]
    """The `catalogue`, the `calendar` and the `vocabulary`."""
    made_from: str
    dates: str
    """A digest of the stretches' dates and kinds."""
    words: dict[str, int]
    """How many there are of each kind of text, and how many of the source's are `dated` by the text."""
    undescribed: int | None
    ambiguity: str | None


class Manifest(TypedDict):
    """The content of manifest.json."""

    format_version: int
    voorval: str
    complete: bool
    settings: dict[str, Any]
    """Whatever, if changed, would change the mentions."""
    lexicon_hash: str | None
    language: dict[str, Any]
    """The content of the language file that its stretches and its vocabulary go by."""
    recipe: dict[str, Any] | None
    """The options that made its tagger. None if those were not files, or are not known."""
    labels: dict[str, list[str]]
    """Those that its tagger could give, by layer. Empty if that is not known."""
    inputs: list[RunInput]
    failures: list[Failure]
    finished_jobs: list[str]
    """Such as 3/40: the shares that were done since the run was last complete."""
    contents: str
    """A digest of the settings and the documents. Empty while these are changing."""
    contents_when_upgraded: str
    metadata: StoredFile | None
    catalogue: Catalogue | None
    parts: list[StoredPart]
    """In the order of the input, once the run is complete."""
    fruitless: dict[str, Failure | None]
    """By key, the sources that gave no document: failures, and stray files."""
    ontology: list[dict[str, str]]


def new_manifest(settings: Mapping[str, Any], language: Rules | None = None) -> Manifest:
    """That of a run that has nothing yet."""
    return Manifest(
        format_version=FORMAT_VERSION,
        voorval=version("voorval"),
        complete=False,
        settings=dict(settings),
        lexicon_hash=settings.get("lexicon_hash"),
        language=(language or Rules.load()).content,
        recipe=None,
        labels={},
        inputs=[],
        failures=[],
        finished_jobs=[],
        contents="",
        contents_when_upgraded="",
        metadata=None,
        catalogue=None,
        parts=[],
        fruitless={},
        ontology=[],
    )
