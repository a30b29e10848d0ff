"""Trains word vectors on a corpus."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from voorval.corpus.destinations import check_output
from voorval.corpus.frames import Texts, as_files
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.errors import VoorvalError
from voorval.expand.spellings import gathered
from voorval.expand.words import Helping, WordCounter, helpings
from voorval.files import StrPath
from voorval.files.outputs import output_file, unless_marked
from voorval.formats.options import Reading
from voorval.options import Options, listed, one_of
from voorval.spelling.fold import as_text, spaced
from voorval.spelling.variants import DEFAULT_LANGUAGE, Rules
from voorval.vectors.reading import require_gensim
from voorval.workers.progress import Progress

_COMMON_SHARE = 1e-4
_COMMON_COUNT = 600
_VECTORS_START = re.compile(rb"\d+ \d+\n")


def train_vectors(
    inputs: Texts,
    output: StrPath,
    *,
    algorithm: str = "word2vec",
    dimensions: int = 100,
    window: int = 8,
    min_count: int = 3,
    epochs: int = 15,
    language: StrPath | Rules = DEFAULT_LANGUAGE,
    seed: int = 0,
    workers: int | None = None,
    on_notice: NoticeHandler = raise_failure,
    progress: bool = True,
    **options: Any,
) -> int:
    """Train `word2vec` or `fasttext` vectors on a corpus, and return the number of words that have one.

    A word's spellings are trained as one, and each gets that vector.
    The file has word2vec's binary format, or its text format if the name ends in .txt or .vec. Only with one worker
    is it the same each time. The further options are those for reading.
    """
    from loky import cpu_count

    with Options(options) as given:
        reading = Reading.of(given)
    check_output(output, listed(inputs), table=False)
    models = require_gensim("gensim.models", "training vectors")
    rules = Rules.load(language)
    settings: dict[str, Any] = {"vector_size": dimensions, "window": window, "min_count": min_count, "seed": seed}
    settings |= {"workers": workers or cpu_count(), "max_vocab_size": 10_000_000, "negative": 10, "alpha": 0.05}
    if one_of(("word2vec", "fasttext"), algorithm, "algorithm") == "fasttext":
        model = models.FastText(bucket=500_000, **settings)
    else:
        model = models.Word2Vec(**settings)
    with (
        output_file(output, unless_marked(_VECTORS_START.match), durable=True) as temporary,
        tempfile.TemporaryDirectory(prefix=".voorval", dir=temporary.parent) as folder,
        as_files(inputs, reading) as paths,
    ):
        plain = Path(folder, "plain.txt")
        counter = _written(helpings(paths, reading, on_notice, progress), plain)
        spellings = counter.words
        words, heads = gathered(spellings, counter.counts, rules)
        commonest = [spellings[head] for head in heads[words].tolist()]
        # gensim trains fastest from a file.
        pooled = Path(folder, "pooled.txt")
        _respell(plain, pooled, dict(zip(spellings, commonest, strict=True)))
        # Thinning out the common words must leave a small corpus something to learn from.
        model.sample = min(max(_COMMON_SHARE, _COMMON_COUNT / max(counter.counts.sum(), 1)), 0.5)
        _fit(model, str(pooled), epochs, progress)
        kept = [
            number
            for number in np.argsort(-counter.counts, kind="stable").tolist()
            if (counter.counts[number] >= min_count or spellings[number] == commonest[number])
            and as_text(commonest[number]) in model.wv.key_to_index
        ]
        vectors = models.KeyedVectors(dimensions)
        vectors.add_vectors([as_text(spellings[n]) for n in kept], model.wv[[as_text(commonest[n]) for n in kept]])
        vectors.allocate_vecattrs(["count"], [np.intp])
        vectors.expandos["count"][:] = counter.counts[kept]
        vectors.save_word2vec_format(str(temporary), binary=Path(output).suffix.lower() not in (".txt", ".vec"))
    return len(kept)


def _written(corpus: Iterable[Helping], path: Path) -> WordCounter:
    """Write the folded words with a document a line, and count them."""
    counter = WordCounter()
    with path.open("wb") as file:
        for batch, start, end in corpus:
            lines = spaced(batch.folded.words_between(start, end), barrier=b"\n")
            file.write(lines + b"\n")
            counter.add(lines.split())
            counter.prune()
    return counter


def _respell(source: Path, target: Path, commonest: dict[bytes, bytes]) -> None:
    with source.open("rb") as lines, target.open("wb") as file:
        for words in filter(None, map(bytes.split, lines)):
            file.write(as_text(b" ".join(map(commonest.get, words, words))).encode() + b"\n")
    source.unlink()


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
