"""Files with a JSON object on each line."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, starmap
from typing import Any

from voorval.errors import ContentError
from voorval.files.blocks import in_blocks
from voorval.files.text import ENCODING_REMEDY


def json_objects(lines: Iterator[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """The object on each line that is not empty, with the line's number."""
    return chain.from_iterable(starmap(zip, json_blocks(lines)))


def json_blocks(lines: Iterator[str]) -> Iterator[tuple[Sequence[int], list[dict[str, Any]]]]:
    """The same, some at a time: their numbers, and the objects."""
    first = 1
    try:
        for block in in_blocks(lines, len):
            numbers = range(first, first + len(block))
            first = numbers.stop
            if objects := _at_once(block):
                yield numbers, objects
                continue
            for own in in_blocks(_one_by_one(zip(numbers, block, strict=True)), len):
                yield [number for number, _ in own], [item for _, item in own]
    except UnicodeError as error:
        raise ContentError(f"line {first}: the encoding changes near here. {ENCODING_REMEDY}") from error


def _at_once(lines: list[str]) -> list[dict[str, Any]]:
    """Nothing, unless each line is an object. One call for all is three times as fast."""
    try:
        objects = json.loads(f"[{','.join(lines)}]")
    except (ValueError, RecursionError):
        return []
    return objects if len(objects) == len(lines) and set(map(type, objects)) == {dict} else []


def _one_by_one(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in lines:
        if line := line.removeprefix("\ufeff").strip():
            try:
                if not isinstance(item := json.loads(line), dict):
                    raise ValueError("not an object")
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise ContentError(f"line {number}: broken JSON ({cause}). Put one object on each line.") from error
            yield number, item
