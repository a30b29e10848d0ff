"""Trains word vectors on a corpus."""

import re
import tempfile
from pathlib import Path
from typing import Any

from voorval.corpus.destinations import check_output
from voorval.corpus.frames import Texts, as_files
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.errors import VoorvalError
from voorval.expand.words import folded_texts
from voorval.files import StrPath
from voorval.files.outputs import output_file, unless_marked
from voorval.formats.options import Reading
from voorval.options import Options, listed, one_of
from voorval.spelling.fold import as_text, spaced
from voorval.vectors.reading import require_gensim
from voorval.workers.progress import Progress

_VECTORS_START = re.compile(rb"\d+ \d+\n")


def train_vectors(
    inputs: Texts,
    output: StrPath,
    *,
    algorithm: str = "word2vec",
    dimensions: int = 100,
    window: int = 8,
    min_count: int = 3,
    epochs: int = 10,
    seed: int = 0,
    workers: int | None = None,
    on_notice: NoticeHandler = raise_failure,
    progress: bool = True,
    **options: Any,
) -> int:
    """Train `word2vec` or `fasttext` vectors on a corpus, and return the number of words that have one.

    The file has word2vec's binary format, or its text format if the name ends in .txt or .vec. Only with one worker
    is it the same each time. The further options are those for reading.
    """
    from loky import cpu_count

    with Options(options) as given:
        reading = Reading.of(given)
    check_output(output, listed(inputs), table=False)
    models = require_gensim("gensim.models", "training vectors")
    settings = {"vector_size": dimensions, "window": window, "min_count": min_count, "seed": seed}
    settings |= {"workers": workers or cpu_count(), "max_vocab_size": 10_000_000}
    if one_of(("word2vec", "fasttext"), algorithm, "algorithm") == "fasttext":
        model = models.FastText(bucket=500_000, **settings)
    else:
        model = models.Word2Vec(**settings)
    with (
        output_file(output, unless_marked(_VECTORS_START.match), durable=True) as temporary,
        tempfile.TemporaryDirectory(prefix=".voorval", dir=temporary.parent) as folder,
        as_files(inputs, reading) as paths,
    ):
        # gensim trains fastest from a file, with a document a line.
        corpus = Path(folder, "corpus.txt")
        with corpus.open("wb") as file:
            for folded in folded_texts(paths, reading, on_notice, progress):
                file.write(as_text(spaced(folded, barrier=b"\n")).encode())
        _fit(model, str(corpus), epochs, progress)
        model.wv.save_word2vec_format(str(temporary), binary=Path(output).suffix.lower() not in (".txt", ".vec"))
    return len(model.wv)


def _fit(model: Any, corpus: str, epochs: int, progress: bool) -> None:
    from gensim.models.callbacks import CallbackAny2Vec

    model.build_vocab(corpus_file=corpus)
    if len(model.wv) < 2:
        raise VoorvalError(f"hardly a word occurs {model.min_count} times. Give more text, or a lower --min-count.")
    with Progress("Training", lambda: epochs, "epoch", progress) as bar:

        class Report(CallbackAny2Vec):  # type: ignore[misc]
            done = 0

            def on_epoch_end(self, model: Any) -> None:
                self.done += 1
                bar.reach(self.done)

        model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=epochs, callbacks=[Report()])
