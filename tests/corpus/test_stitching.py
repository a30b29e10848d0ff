import gzip
import random

import pytest
from polars.testing import assert_frame_equal

from support import (
    run,
    tagger_of,
    write,
)
from voorval.corpus import Job, read_documents, tag
from voorval.tagger.batch import Batch


def long_text(inventory):
    rng = random.Random(1)
    words = ["weg", "ver„\n„trocken", "onder \r\n zeijl", "één", "𐆖", "\n", "πόλεμος", "x" * 40]
    pages = (
        f"\n#+ ---\n#+ p{n}.xml\n#+ ---\n" * inventory + " ".join(rng.choices(words, k=size))
        for n, size in enumerate([9, 150_000, 200, 90_000, 9])
    )
    return "".join(pages).lstrip()


@pytest.mark.parametrize(
    ("inventory", "encoding", "packed"),
    [(False, "utf-8", False), (True, "utf-8-sig", True), (True, "utf-16", False)],
)
def test_a_long_text_in_parts_equals_the_whole(tmp_path, inventory, encoding, packed):
    text = long_text(inventory)
    data = text.encode(encoding)
    assert len(data) > 2 << 20
    path = write(tmp_path / "long", gzip.compress(data, 1) if packed else data)
    tagger = tagger_of(*((form, "X") for form in ("weg", "vertrocken", "onder zeijl", "πόλεμος")))
    (whole,) = read_documents(path)
    assert whole.text == text == run("text", path).stdout_bytes.decode()
    assert_frame_equal(tag(path, tagger, context=20), Job(tagger, context=20).table(Batch([whole])))
