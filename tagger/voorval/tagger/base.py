"""What every tagger can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import polars as pl

from voorval.document import Annotated, Document, Mention
from voorval.document.marking import TaggedText
from voorval.errors import VoorvalError, counted
from voorval.lexicon import Ontology
from voorval.tagger.batch import Batch
from voorval.tagger.found import REFUSALS, mentions_by_document


class Tagger(ABC):
    """Finds mentions in text, by a lexicon or by models."""

    ontology: Ontology
    types: Sequence[str] = ()
    """The event types that it was told to keep to, with their subtypes; none stands for all."""

    @abstractmethod
    def labels(self) -> dict[str, list[str]]:
        """The labels that it can give, for each layer that it finds."""

    @abstractmethod
    def find(self, batch: Batch) -> pl.DataFrame:
        """The FOUND columns, by start, with offsets into the batch's text.

        Where arguments are found, a `trigger` column has the start of the event that each belongs to.
        With the bundled model, events have a `status` and the SUMMARIES.
        """

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """As JSON: whatever, if changed, would change the mentions."""

    def refusals(self, batch: Batch) -> pl.DataFrame:
        """The spans where a curator has ruled out an event of some `label`; or of any, where that is null."""
        return REFUSALS.to_frame()

    def __repr__(self) -> str:
        layers = ", ".join(counted(len(labels), f"{layer} label") for layer, labels in self.labels().items())
        return f"<{type(self).__name__}: {layers}>"

    def tag(self, text: str | Document) -> TaggedText:
        """The mentions in one text. A notebook shows them highlighted."""
        document = Document("", text) if isinstance(text, str) else text
        if not isinstance(document, Document):
            raise VoorvalError(f"a {type(text).__name__} is not one text. For many, give voorval.tag a frame.")
        return TaggedText(document.text, self.tag_all([document])[0], self.ontology)

    def annotate(self, documents: Sequence[Annotated]) -> list[list[Mention]]:
        """As `tag_all`, for documents whose tokens or annotations a tagger may make use of."""
        return self.tag_all([annotated.document for annotated in documents])

    def tag_all(self, documents: Sequence[Document]) -> list[list[Mention]]:
        """The mentions in each of these documents."""
        batch = Batch(documents)
        return mentions_by_document(batch, self.find(batch))

    def fill_arguments(self, documents: Sequence[Annotated]) -> list[list[Mention]]:
        """The documents' own events, with the arguments that this tagger finds for them."""
        raise VoorvalError("only a model finds arguments. Give --model dutch, or one from `voorval train arguments`.")
