"""Writes a sheet of changes to the bundled lexicon that the labels and the model support.

Review it as any sheet of suggestions, and carry it out with `voorval expand apply`.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import polars as pl

from drawing import is_set_aside, pages_of
from passages import read_passages, read_sources
from voorval.document import Annotated, Document
from voorval.files.results import save_table
from voorval.learn.recipe import Recipe
from voorval.lexicon import Entry, Lexicon
from voorval.spelling.fold import fold_forms
from voorval.spelling.variants import Rules
from voorval.tagger import LexiconTagger
from voorval.tagger.batch import Batch, in_batches
from voorval.tagger.table import as_an_item, mention_table

_PLACE = ["document", "start"]
_LABEL_WEIGHT = 5
"""A label counts for so many of the model's guesses."""
_FORM = as_an_item(pl.col("text")).str.to_lowercase()


def _labelled(documents: Sequence[Annotated]) -> pl.DataFrame:
    rows = [(a.document.id, m.start, m.end, m.text, m.label) for a in documents for m in a.layer("event")]
    return pl.DataFrame(rows, [*_PLACE, "end", "text", "label"], orient="row")


def _tagged(documents: Iterable[Document], recipe: Recipe) -> pl.DataFrame:
    tagger = recipe.build()
    return pl.concat(mention_table(tagger, Batch(batch)) for batch in in_batches(documents))


def _verdicts(documents: Sequence[Document], events: pl.DataFrame, forms: Sequence[str]) -> pl.DataFrame:
    """For each use of a form, the type of the event that covers it, if any."""
    words = [form for form in forms if " " not in form]
    phrases = [form for form in forms if " " in form]
    # Phrases apart from words, whose overlaps they would win.
    taggers = (LexiconTagger(Lexicon([Entry(form, "DynamicEvent") for form in own])) for own in (words, phrases))
    uses = pl.concat(_tagged(documents, Recipe(tagger=tagger)) for tagger in taggers).select(*_PLACE, "end", "form")
    covering = events.select(*_PLACE, "label", event_end="end").sort("start")
    joined = uses.sort("start").join_asof(covering, on="start", by="document", check_sortedness=False)
    return joined.select("form", label=pl.when(pl.col("end") <= pl.col("event_end")).then("label"))


def evidence(data: Path, lexicon: Lexicon) -> pl.DataFrame:
    """Each `form` with its commonest `label`, the shares of its uses that are an `event` and that `type`."""
    sources = read_sources(data)
    labelled = [passage.annotated(sources) for passage in read_passages() if not passage.set_aside]
    pages = [page for document in sources.values() for page in pages_of(document)]
    texts = [Document(page.page, page.text) for page in pages if not is_set_aside(page.page) and not page.is_annotated]
    labels = _labelled(labelled)
    guesses = _tagged(texts, Recipe(models="dutch", layers="event"))
    seen = pl.concat(table.select(form=_FORM) for table in (labels, guesses))["form"]
    listed = pl.Series([entry.form.lower() for entry in lexicon.entries])
    distinct = pl.concat([seen, listed]).unique().sort()
    forms = distinct.filter(distinct.str.contains(r"^\pL{3,}$|^\pL+( \pL+){1,3}$")).to_list()
    of_labels = _verdicts([annotated.document for annotated in labelled], labels, forms)
    verdicts = [of_labels.with_columns(weight=_LABEL_WEIGHT), _verdicts(texts, guesses, forms).with_columns(weight=1)]
    weight = pl.col("weight")
    label = pl.col("label")
    by_type = (
        pl.concat(verdicts)
        .group_by("form", "label")
        .agg(weight.sum(), count=(weight == 1).sum(), labelled=(weight > 1).sum())
    )
    best = by_type.sort(label.is_null(), -weight, "label").group_by("form", maintain_order=True)
    return best.agg(
        label.first(),
        pl.col("count", "labelled").sum(),
        event=weight.filter(label.is_not_null()).sum() / weight.sum(),
        type=weight.first() / weight.sum(),
    )


def _proposals(found: pl.DataFrame, lexicon: Lexicon) -> pl.DataFrame:
    """A row for the spellings and inflections of each new word, and one for each entry that is seldom an event."""
    event, kind, count, labelled = map(pl.col, ("event", "type", "count", "labelled"))
    listed = pl.DataFrame(
        [(entry.form.lower(), entry.label) for entry in lexicon.entries], ["form", "label"], orient="row"
    )
    is_shown = (event >= 0.95) & (kind >= 0.65) & (count >= 2) & (labelled >= 1)
    is_plain_to_the_model = (event >= 0.98) & (kind >= 0.9) & (count >= 8)
    new = found.filter(is_shown | is_plain_to_the_model).join(listed, on="form", how="anti")
    rules = Rules.load()
    everything = pl.concat([listed, new.select("form", "label")], how="vertical")
    keys = pl.Series("key", rules.stems(rules.keys(fold_forms(everything["form"]))))
    seeds = listed.with_columns(keys[: listed.height]).unique(["key", "label"], keep="first").rename({"form": "seed"})
    words = new.with_columns(keys[listed.height :]).sort("count", "form", descending=True).group_by("key", "label")
    rows = words.agg(pl.col("form").first(), count.sum(), spellings=pl.col("form").slice(1).str.join("; "))
    additions = rows.join(seeds, on=["key", "label"], how="left").drop("key").with_columns(action=pl.lit("add"))
    seldom = found.filter(event < 0.3, labelled >= 4, ~pl.col("form").str.contains(" ")).select("form", "count")
    # The evidence is of all a form's uses, so it says nothing of an entry that rules some out.
    limited = [entry.form.lower() for entry in lexicon.entries if entry.exclusions or any(entry.conditions)]
    removals = (
        listed.unique()
        .join(seldom.filter(~pl.col("form").is_in(limited)), on="form")
        .with_columns(action=pl.lit("remove"))
    )
    sheet = pl.concat([additions, removals], how="diagonal").sort("action", "label", "form")
    return sheet.select("form", "spellings", "label", pl.lit("").alias("decision"), "action", "seed", "count")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("sheet", type=click.Path(dir_okay=False, path_type=Path))
def main(data: Path, sheet: Path) -> None:
    lexicon = Lexicon.load()
    save_table([_proposals(evidence(data, lexicon), lexicon)], sheet)


if __name__ == "__main__":
    main()
