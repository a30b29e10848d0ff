"""Labels passages with event types."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from voorval.corpus.destinations import check_output
from voorval.corpus.frames import Texts
from voorval.errors import NoDocumentsError
from voorval.events.passages import Collection, event_labels
from voorval.files import StrPath
from voorval.files.results import save_table
from voorval.learn.labelling import by_mentions, label_texts, with_types_of
from voorval.options import Options, listed
from voorval.scores.compare import label_names
from voorval.tagger.recipe import TaggerSource


def classify(
    inputs: Texts, lexicon: TaggerSource = None, *, output: StrPath | None = None, **options: Any
) -> pl.DataFrame:
    """Give passages their event types, with a model of passages or from their mentions: a row for each label.

        voorval.classify("archive/", unit="page", level=2)

    The options are those of `voorval classify`: `unit`, `around`, `level`, `metadata`, and those of `tag`.
    """
    check_output(output, listed(inputs))
    table = pl.concat(classify_stream(inputs, lexicon, **options))
    if output:
        save_table([table], output)
    return table


def classify_stream(inputs: Texts, lexicon: TaggerSource = None, **options: Any) -> Iterator[pl.DataFrame]:
    """The table of `classify` in pieces, of which there is at least one."""
    with Options(options) as given:
        collection = Collection(inputs, lexicon, given, "document")
        levels = given.many("level")
    collection.warn_of_idle_options()
    models = collection.classifiers
    threshold = collection.recipe.threshold
    known = with_types_of(models, collection.ontology)
    names = [label_names(known, level) for level in (None, *levels)]
    wanted = known.select(collection.types)
    is_empty = True
    for frame in collection.frames():
        is_empty = False
        if models and frame.height:
            labelled = label_texts(frame["text"].to_list(), models, threshold)
        else:
            labelled = [by_mentions(labels) for labels in frame.select(event_labels()).to_series().to_list()]
        rows = [
            (at, name(label), score)
            for at, own in enumerate(labelled)
            for label, score in own.items()
            for name in names
            if score >= (threshold or 0) and (not wanted or known[label].name in wanted)
        ]
        table = pl.DataFrame(rows, {"at": pl.UInt32, "label": pl.String, "score": pl.Float64}, orient="row")
        table = table.group_by("at", "label").agg(pl.col("score").max()).sort("at", -pl.col("score"), "label")
        places = frame.select("document", *collection.place_columns)[table["at"]]
        yield places.hstack(table.drop("at")).select("document", "label", "score", *collection.place_columns)
    if is_empty:
        raise NoDocumentsError
