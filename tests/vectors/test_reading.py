import gzip

import numpy as np
import pytest

from support import needs, write
from voorval import vectors as vectors_module
from voorval.errors import VoorvalError
from voorval.vectors import Vectors


@needs("gensim")
def test_vectors_in_every_format(tmp_path, monkeypatch):
    from gensim.models.fasttext import FastText, save_facebook_model

    rows = {b"Schip": [3, 4], b"twee woorden": [1, 0], b"\xff": [0, 1], b"een": [0, -2]}
    text = b"".join(b"%s %.1f %.1f \r\n" % (word, *row) for word, row in rows.items())
    binary = b"".join(
        word.replace(b" ", b"_") + b" " + np.array(row, "<f4").tobytes() + b"\n" for word, row in rows.items()
    )
    monkeypatch.setattr(vectors_module, "_CACHED_FROM", 0)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    for number, content in enumerate([b"4 2\n" + text, text, b"4 2\n" + binary, gzip.compress(b"4 2\n" + text)]):
        path = write(tmp_path / str(number), content)
        for loaded in (Vectors.load(path), Vectors.load(path)):
            assert loaded.of(["schip", "één", "ander"]).ravel().tolist() == pytest.approx([0.6, 0.8, 0, -1, 0, 0])
        assert isinstance(loaded.matrix, np.memmap)
    save_facebook_model(FastText([["het", "schip"]], min_count=1, vector_size=4, bucket=10), str(tmp_path / "f.bin"))
    assert sorted(Vectors.load(tmp_path / "f.bin").words) == ["het", "schip"]
    for content, message in [
        (b"<!DOCTYPE html>", "a web page, not a model"),
        (b"4 2\n" + binary[:-9], "cut off"),
        (b"", "not a model"),
    ]:
        with pytest.raises(VoorvalError, match=message):
            Vectors.load(write(tmp_path / "bad", content))
