"""Trains word vectors on a corpus."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voorval.corpus.inputs import Paths, as_paths
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.errors import VoorvalError
from voorval.expand.words import folded_texts
from voorval.files import StrPath
from voorval.files.outputs import output_file, refuse_an_input, unless_marked
from voorval.formats.options import Reading
from voorval.spelling.fold import as_text, spaced
from voorval.workers.progress import Progress


@dataclass(frozen=True)
class Training:
    algorithm: str = "word2vec"
    """Or "fasttext"."""
    dimensions: int = 100
    window: int = 8
    min_count: int = 3
    epochs: int = 10
    workers: int | None = None
    """Only with one worker is the result the same each time."""
    seed: int = 0


def train_vectors(
    paths: Paths,
    output: StrPath,
    training: Training | None = None,
    *,
    reading: Reading | None = None,
    on_notice: NoticeHandler = raise_failure,
    progress: bool = False,
) -> int:
    """Write vectors in word2vec's binary format (its text format for .txt and .vec), and return their number."""
    from gensim.models import FastText, Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec
    from loky import cpu_count

    chosen = training or Training()
    refuse_an_input(output, as_paths(paths))
    is_vectors = re.compile(rb"\d+ \d+\n").match
    with (
        output_file(output, unless_marked(is_vectors), durable=True) as temporary,
        tempfile.TemporaryDirectory(prefix=".voorval", dir=temporary.parent) as folder,
    ):
        # gensim trains fastest from a file, with a document a line.
        with open(corpus := Path(folder, "corpus.txt"), "wb") as file:
            for folded in folded_texts(paths, reading or Reading(), on_notice, progress):
                file.write(as_text(spaced(folded, barrier=b"\n")).encode())
        model = (FastText if chosen.algorithm == "fasttext" else Word2Vec)(
            vector_size=chosen.dimensions,
            window=chosen.window,
            min_count=chosen.min_count,
            workers=chosen.workers or cpu_count(),
            seed=chosen.seed,
            max_vocab_size=10_000_000,
            **({"bucket": 500_000} if chosen.algorithm == "fasttext" else {}),
        )
        model.build_vocab(corpus_file=str(corpus))
        if len(model.wv) < 2:
            raise VoorvalError(
                f"hardly a word occurs {chosen.min_count} times. Give more text, or a lower --min-count."
            )
        with Progress("Training", lambda: chosen.epochs, "epoch", progress) as bar:

            class Report(CallbackAny2Vec):  # type: ignore[misc]
                done = 0

                def on_epoch_end(self, model: Any) -> None:
                    self.done += 1
                    bar.reach(self.done)

            words = model.corpus_total_words
            model.train(corpus_file=str(corpus), total_words=words, epochs=chosen.epochs, callbacks=[Report()])
        model.wv.save_word2vec_format(str(temporary), binary=Path(output).suffix.lower() not in (".txt", ".vec"))
    return len(model.wv)
