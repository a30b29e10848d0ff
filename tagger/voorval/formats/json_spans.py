"""Annotations in JSON: GLOBALISE's words and events, DyGIE's sentences, doccano and Label Studio."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from lxml import etree

from voorval.document import CURATOR, STATUSES, Annotated, Document, Mention, in_order, mention_at
from voorval.errors import ContentError
from voorval.files.text import decode
from voorval.formats.conll import from_tags, from_words
from voorval.formats.json_lines import json_objects
from voorval.formats.markup import NOT_XML
from voorval.formats.options import Reading

_CONTROLS = {"event": "label", "entity": "entity"}


@contextmanager
def _expecting(place: str, shape: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise ContentError(f"{place}: expected {shape} ({error!r}). Export the file again.") from error


def read_lines(data: bytes, name: str, reading: Reading) -> list[Annotated]:
    """Each line is a document, except that lines of words and tags are the sentences of one."""
    documents = []
    sentences = []
    for number, item in json_objects(iter(decode(data, reading.encoding).text.split("\n"))):
        own_name = str(item.get("id", f"{name}#{number}"))
        with _expecting(f"line {number}", "words and events, a sentence and its event list, or text and label"):
            if "words" in item:
                tags = item["events"] if "events" in item else item["entities"]
                sentences.append([(str(word), str(tag)) for word, tag in zip(item["words"], tags, strict=True)])
            elif "sentence" in item:
                documents.append(_dygie(own_name, item))
            else:
                documents.append(_doccano(own_name, item, reading.layers.unnamed, _member(name, item)))
    if sentences:
        documents.append(from_tags(name, sentences, reading.layers.unnamed))
    return documents


def _dygie(name: str, item: dict[str, Any]) -> Annotated:
    """Spans count tokens, and include their last."""
    plain = from_words(name, [item["sentence"]])
    base = item.get("s_start", 0)

    def mention(span: list[Any], layer: str, arguments: Iterable[Mention] = ()) -> Mention:
        start = plain.tokens[span[0] - base][0]
        end = plain.tokens[span[-2] - base][1]
        return mention_at(plain.document.text, start, end, str(span[-1]), layer, arguments=arguments)

    mentions = [mention(span, "entity") for span in item.get("ner", [])]
    for trigger, *arguments in item.get("event", []):
        mentions.append(mention(trigger, "event", (mention(span, "argument") for span in arguments)))
    return replace(plain, mentions=in_order(mentions))


def _member(file: str, item: dict[str, Any]) -> str | None:
    """doccano names a file after the member whose work it is, and is known by its comments."""
    return PurePosixPath(file).stem if "Comments" in item else None


def _doccano(name: str, item: dict[str, Any], layer: str, annotator: str | None) -> Annotated:
    text = _string(item["text"])
    if "entities" in item and "label" not in item:
        spans = [(span["start_offset"], span["end_offset"], span["label"]) for span in item["entities"]]
    else:
        spans = item.get("label", item.get("labels", []))
    statuses = item.get("status")
    if not isinstance(statuses, list) or len(statuses) != len(spans):
        statuses = [None] * len(spans)
    mentions = (
        mention_at(text, start, end, str(label), layer, status=status)
        for (start, end, label), status in zip(spans, statuses, strict=True)
    )
    return Annotated(Document(name, text), in_order(mentions), annotator=annotator)


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("the text is not a string")
    return value


def _tasks(data: bytes, name: str, reading: Reading) -> Iterator[tuple[Document, dict[str, Any]]]:
    for number, task in enumerate(json.loads(decode(data, reading.encoding).text), 1):
        own_name = str(task["data"].get("document", f"{name}#{number}"))
        yield Document(own_name, _string(task["data"][reading.text_column])), task


def read_label_studio_texts(data: bytes, name: str, reading: Reading) -> list[Document]:
    """The tasks' texts, without their annotations."""
    with _expecting("the tasks", "Label Studio's JSON export"):
        return [document for document, _ in _tasks(data, name, reading)]


def read_label_studio(data: bytes, name: str, reading: Reading) -> list[Annotated]:
    """Each annotator's latest work on each task. A task without any is unfinished: a prediction is no one's work."""
    versions = []
    with _expecting("the tasks", "Label Studio's JSON export"):
        for document, task in _tasks(data, name, reading):
            submitted = [work for work in task.get("annotations") or [] if not work.get("was_cancelled")]
            submitted.sort(key=lambda work: work.get("updated_at") or "")
            latest = {_annotator(work): work["result"] or [] for work in submitted}
            for annotator, results in latest.items():
                mentions = _label_studio_mentions(document.text, results, reading.layers.unnamed)
                versions.append(Annotated(document, in_order(mentions), annotator=annotator))
            if not latest:
                versions.append(Annotated(document, finished=False))
    return versions


def _annotator(work: dict[str, Any]) -> str | None:
    if work.get("ground_truth"):
        return CURATOR
    user = work.get("completed_by")
    user = user.get("email") or user.get("id") if isinstance(user, dict) else user
    return None if user is None else str(user)


def _label_studio_mentions(text: str, results: list[dict[str, Any]], unnamed: str) -> Iterator[Mention]:
    chosen = (result for result in results if result.get("from_name") == "status" and result["type"] == "choices")
    statuses = {result.get("id"): next(iter(result["value"]["choices"]), None) for result in chosen}
    for result in results:
        if result["type"] == "labels":
            layer = "entity" if result["from_name"] == _CONTROLS["entity"] else unnamed
            for label in result["value"]["labels"]:
                start, end = result["value"]["start"], result["value"]["end"]
                yield mention_at(text, start, end, str(label), layer, status=statuses.get(result.get("id")))


def doccano_line(document: Document, mentions: Sequence[Mention]) -> str:
    """One document, as doccano imports it. It keeps the statuses as metadata."""
    labels = [[mention.start, mention.end, mention.label] for mention in mentions]
    line: dict[str, object] = {"label": labels, "text": document.text, "id": document.id}
    if any(mention.status for mention in mentions):
        line["status"] = [mention.status for mention in mentions]
    return json.dumps(line, ensure_ascii=False)


def label_studio_task(annotated: Annotated) -> str:
    """One document, with its mentions as a prediction."""
    results = []
    for number, mention in enumerate(annotated.mentions, 1):
        region = {"id": f"m{number}", "to_name": "text"}
        span = {"start": mention.start, "end": mention.end, "text": mention.text}
        if mention.label:
            labels = {**span, "labels": [mention.label]}
            results.append({**region, "from_name": _CONTROLS[mention.layer], "type": "labels", "value": labels})
        if mention.label and mention.status:
            choices = {**span, "choices": [mention.status]}
            results.append({**region, "from_name": "status", "type": "choices", "value": choices})
    data = {"text": annotated.document.text, "document": annotated.document.id}
    return json.dumps(
        {"predictions": [{"model_version": "voorval", "result": results}], "data": data}, ensure_ascii=False
    )


def label_studio_configuration(events: Iterable[str], entities: Iterable[str], has_status: bool) -> bytes:
    """The labelling interface for these labels."""
    view = etree.Element("View")
    for control, labels in zip(_CONTROLS.values(), (list(events), list(entities)), strict=True):
        if labels:
            group = etree.SubElement(view, "Labels", name=control, toName="text")
            for label in labels:
                etree.SubElement(group, "Label", value=NOT_XML.sub(" ", label))
    etree.SubElement(view, "Text", name="text", value="$text")
    if has_status:
        choices = etree.SubElement(view, "Choices", name="status", toName="text", perRegion="true")
        for status in STATUSES:
            etree.SubElement(choices, "Choice", value=status)
    return etree.tostring(view, pretty_print=True, encoding="utf-8")
