"""W3C Web Annotation: an AnnotationPage for each scan."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from urllib.parse import quote

from voorval.document import Annotated, Mention
from voorval.document.pages import page_spans
from voorval.lexicon.links import page_link

_CONTEXT = 32


def write(annotated: Annotated, link: str | None) -> Iterator[tuple[str | None, str]]:
    """Each page's id and JSON. Positions count from the start of the page's text."""
    document = annotated.document
    starts = [mention.start for mention in annotated.mentions]
    for number, (page, start, end) in enumerate(page_spans(document), 1):
        own = f"urn:voorval:{quote(document.id, safe='')}:{number}"
        source = page_link(page, link) or own
        mentions = annotated.mentions[bisect_left(starts, start) : bisect_left(starts, end)]
        items = [
            {
                "id": f"{own}:annotation:{index}",
                "type": "Annotation",
                "motivation": "classifying",
                "body": _body(mention),
                "target": {
                    "type": "SpecificResource",
                    "source": source,
                    "selector": _selectors(mention, document.text[start:end], start),
                },
            }
            for index, mention in enumerate(mentions, 1)
        ]
        content = {"@context": "http://www.w3.org/ns/anno.jsonld", "id": f"{own}:annotations", "type": "AnnotationPage"}
        yield page, json.dumps(content | {"items": items}, ensure_ascii=False, indent=1)


def _body(mention: Mention) -> object:
    label = {"type": "TextualBody", "purpose": "classifying", "value": mention.label}
    return (
        [label, {"type": "TextualBody", "purpose": "assessing", "value": mention.status}] if mention.status else label
    )


def _selectors(mention: Mention, text: str, offset: int) -> list[dict[str, object]]:
    start = mention.start - offset
    end = min(mention.end - offset, len(text))
    around = {"prefix": text[max(start - _CONTEXT, 0) : start], "suffix": text[end : end + _CONTEXT]}
    return [
        {"type": "TextQuoteSelector", "exact": text[start:end], **around},
        {"type": "TextPositionSelector", "start": start, "end": end},
    ]
