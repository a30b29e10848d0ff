"""Adds a tagger's mentions to an XMI as INCEpTION's suggestions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from voorval.document import Annotated, Mention, Span
from voorval.document.segments import cut, segmented, token_range, widened
from voorval.formats.options import Layers
from voorval.formats.typesystem import TypeSystem
from voorval.formats.xmi import PREDICTED, UNOPENED, Cas
from voorval.tagger import Tagger

_NEVER_SAVED = "-2"


@dataclass(frozen=True)
class Recommendation:
    """What INCEpTION asks for."""

    layer: str
    feature: str
    anchoring: str = "tokens"
    cross_sentence: bool = True
    span: Span | None = None
    """In UTF-16 units."""

    @property
    def kind(self) -> str:
        """Our name for the layer: `event` or `entity`."""
        return "entity" if self.layer == Layers.entity else "event"

    def layers(self) -> Layers:
        """The project's names, as the XMI reader takes them."""
        return Layers(entity_label=self.feature) if self.kind == "entity" else Layers(self.layer, self.feature)


def recommend(xmi: bytes, type_system: bytes, asked: Recommendation, tagger: Tagger) -> bytes:
    """The XMI with the tagger's mentions added as suggestions, except where the annotator has them already."""
    cas = Cas(xmi)
    types = TypeSystem()
    layers = asked.layers()
    types.merge(type_system)
    declared = types.features(asked.layer)
    annotated = segmented(cas.annotated("", layers))
    found = [replace(m, arguments=()) for m in tagger.annotate([annotated])[0] if m.layer == asked.kind]
    if asked.span:
        start, end = map(cas.offsets.point, asked.span)
        found = [mention for mention in found if mention.start < end and start < mention.end]
    if not asked.cross_sentence:
        found = [m for m in found if len(token_range(annotated.sentences, m.start, m.end)) == 1]
    units = {"characters": None, "sentences": annotated.sentences}.get(asked.anchoring, annotated.tokens)
    fitted = found if units is None else list(widened(found, cas.text, units))
    if asked.anchoring in ("singletoken", "single_token"):
        fitted = [_longest_token(mention, annotated.tokens) for mention in fitted]
    done = {(m.start, m.end, tagger.ontology[m.label].name) for m in annotated.layer(asked.kind)}

    def details(mention: Mention) -> dict[str, str]:
        explanation = f"{_reason(mention)} {tagger.ontology[mention.label].definition}"
        # A reader drops or refuses a feature that the type system lacks.
        optional = {
            f"{asked.feature}_score": f"{mention.score or 1:.3f}",
            f"{asked.feature}_score_explanation": explanation.strip(),
        }
        return {PREDICTED: "true"} | {name: value for name, value in optional.items() if name in declared}

    def in_project_terms(mention: Mention) -> Mention:
        relation = mention.relation if layers.relation in declared and layers.relation != asked.feature else None
        status = mention.status if layers.status in declared and layers.status != asked.feature else None
        return replace(mention, label=tagger.ontology.project_name(mention.label), relation=relation, status=status)

    cas.add((in_project_terms(m) for m in fitted if (m.start, m.end, m.label) not in done), layers, details)
    return cas.to_xml()


def opened_by_user(
    files: Iterable[tuple[str | None, bytes]], asked: Recommendation
) -> dict[str | None, list[Annotated]]:
    """The documents of a request to train. INCEpTION sends those that nobody has opened too, as they were imported."""
    opened: dict[str | None, list[Annotated]] = {}
    for number, (user, xmi) in enumerate(files):
        cas = Cas(xmi)
        annotated = cas.annotated(str(number), asked.layers())
        if annotated.finished and user != UNOPENED and cas.bookkeeping("lastChangedOnDisk") != _NEVER_SAVED:
            opened.setdefault(user, []).append(replace(annotated, mentions=tuple(annotated.layer(asked.kind))))
    return opened


def as_far_as_read(annotated: Annotated, tagger: Tagger) -> Annotated | None:
    """Up to the last annotation that this tagger would not have made; None if there is none.

    A request does not say whether a document is finished. What lies further on may be our own pre-annotations,
    or text that nobody has read yet.
    """
    annotated = segmented(annotated)
    suggested = widened(tagger.annotate([annotated])[0], annotated.document.text, annotated.tokens)
    ours = {(mention.start, mention.end, tagger.ontology[mention.label].name) for mention in suggested}
    ends = [m.end for m in annotated.mentions if (m.start, m.end, tagger.ontology[m.label].name) not in ours]
    if not ends:
        return None
    last = max(ends)
    end = next((end for _, end in annotated.sentences if end >= last), last)
    return cut(annotated, 0, end, annotated.document.id)


def _longest_token(mention: Mention, tokens: Sequence[Span]) -> Mention:
    start, end = max((tokens[i] for i in token_range(tokens, mention.start, mention.end)), key=lambda t: t[1] - t[0])
    return replace(mention, start=start, end=end)


def _reason(mention: Mention) -> str:
    if mention.source == "model":
        return f"Read in context, as {mention.status}." if mention.status else "Learned from annotations."
    return f"{'A spelling of the' if mention.source == 'variant' else 'The'} lexicon entry '{mention.form}'."
