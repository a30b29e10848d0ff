"""Hugging Face encoders: to embed passages, and to fine-tune for labelling tokens."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from voorval.errors import VoorvalError, require
from voorval.learn.labellers import Head, Labeller, Probabilities
from voorval.learn.network import IGNORED
from voorval.learn.tokens import View
from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix, unit
from voorval.workers.progress import Progress

torch = require("torch", "neural")
transformers = require("transformers", "neural")
T = TypeVar("T")
_WINDOW = 80
_MARGIN = 8
_LONGEST_WORD = 24
_EPOCHS = 5
_BATCH = 8
_RATE = 5e-5


class Encoder:
    """A Hugging Face model with its tokenizer, on the best device that there is."""

    def __init__(self, name: str | Path) -> None:
        """Neither code nor pickles from the model's source are run."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, add_prefix_space=True, trust_remote_code=False
            )
            self.model = transformers.AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False)
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise VoorvalError(
                f"the encoder '{name}' cannot be loaded ({cause}) Give a model's name or folder."
            ) from error
        self.model.to(self.device).eval()
        self._longest = min(
            self.tokenizer.model_max_length, getattr(self.model.config, "max_position_embeddings", 514) - 2, 512
        )

    def encode(self, texts: Sequence[Any], longest: int = 512, **options: Any) -> tuple[Any, Any]:
        """The pieces, and a vector for each."""
        pieces = self.tokenizer(
            list(texts),
            padding=True,
            truncation=True,
            max_length=min(longest, self._longest),
            return_tensors="pt",
            **options,
        )
        return pieces, self.model(**pieces.to(self.device)).last_hidden_state

    def summed(self, texts: Sequence[str], longest: int) -> Any:
        """The sum of the vectors of each text's first pieces."""
        pieces, states = self.encode([text[:4000] for text in texts], longest)
        return (states * pieces["attention_mask"][..., None]).sum(1)

    def tune(self, head: Any, batches: Sequence[T], loss: Callable[[T], Any], progress: bool) -> None:
        """Train it together with a layer on top of it, a step for each batch."""
        # A few documents would only spoil the vectors of the pieces that they happen to hold.
        self.model.get_input_embeddings().requires_grad_(False)
        learned = [weights for weights in self.model.parameters() if weights.requires_grad]
        optimiser = torch.optim.AdamW(
            [{"params": learned, "lr": _RATE}, {"params": head.parameters(), "lr": 40 * _RATE}]
        )
        schedule = transformers.get_linear_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
        self.model.train()
        with Progress("Fine-tuning", lambda: len(batches), "step", progress) as bar:
            for done, batch in enumerate(batches, 1):
                loss(batch).backward()
                torch.nn.utils.clip_grad_norm_(learned, 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                bar.reach(done)
        self.model.eval()

    def embed(self, texts: Sequence[str], progress: bool = False) -> Matrix:
        """The mean vector of each text's first 256 pieces."""
        order = np.argsort([len(text) for text in texts])
        rows = np.zeros((len(texts), self.model.config.hidden_size), np.float32)
        with torch.inference_mode(), Progress("Embedding", lambda: len(texts), "text", progress) as bar:
            for start in range(0, len(texts), 32):
                chosen = order[start : start + 32]
                rows[chosen] = self.summed([texts[at] for at in chosen], 256).float().cpu().numpy()
                bar.reach(start)
        return unit(rows)

    def save(self, folder: Path) -> None:
        """Write it into a model's folder."""
        self.model.save_pretrained(folder / "encoder")
        self.tokenizer.save_pretrained(folder / "encoder")


class _Window(NamedTuple):
    words: list[str]
    items: list[int]
    """For each word, the item that this window decides; -1 for context and for marks."""


def _windows(view: View) -> list[_Window]:
    tokens = view.tokens
    positions = view.positions
    sequences = view.sequences
    spelt = [text[:_LONGEST_WORD] for text in tokens.distinct]
    windows = []
    for start, stop, own_start, own_stop in view.windows(_WINDOW, _MARGIN):
        pairs = [
            (spelt[tokens.kinds[positions[i]]], i if own_start <= i < own_stop else -1) for i in range(start, stop)
        ]
        if focus := view.focus:
            sequence = sequences[start]
            for mark, token in (("]", focus.stops[sequence]), ("[", focus.firsts[sequence])):
                pairs.insert(max(token - positions[start], 0), (mark, -1))
            pairs[:0] = [(focus.labels[sequence] or "event", -1), (":", -1)]
        windows.append(_Window([word for word, _ in pairs], [item for _, item in pairs]))
    return windows


class EncoderLabeller(Labeller):
    """An encoder with a linear layer for all heads."""

    def __init__(self, encoder: Encoder, heads: Sequence[Head]) -> None:
        self._encoder = encoder
        self._heads = heads
        self._output = torch.nn.Linear(encoder.model.config.hidden_size, sum(head.size for head in heads)).to(
            encoder.device
        )

    def _logits(self, windows: Sequence[_Window]) -> tuple[list[int], Sequence[Any]]:
        """The items that the windows decide, and each head's scores for them, read off their first pieces."""
        pieces, states = self._encoder.encode([window.words for window in windows], is_split_into_words=True)
        firsts = {
            item: (row, at)
            for row, window in enumerate(windows)
            for at, word in reversed(list(enumerate(pieces.word_ids(row))))
            if word is not None and (item := window.items[word]) >= 0
        }
        rows, columns = ([place[side] for place in firsts.values()] for side in (0, 1))
        return list(firsts), self._output(states[rows, columns]).split([head.size for head in self._heads], -1)

    @classmethod
    def fit(
        cls,
        name: str,
        view: View,
        heads: Sequence[Head],
        targets: Sequence[Offsets],
        epochs: int | None,
        seed: int,
        progress: bool,
    ) -> Self:
        """Fine-tune the encoder of this name."""
        torch.manual_seed(seed)
        encoder = Encoder(name)
        labeller = cls(encoder, heads)
        windows = _windows(view)
        rng = random.Random(seed)
        steps = [
            batch for _ in range(epochs or _EPOCHS) for batch in _batches(rng.sample(windows, len(windows)), _BATCH)
        ]

        def loss(batch: Sequence[_Window]) -> Any:
            items, logits = labeller._logits(batch)
            losses = (
                torch.nn.functional.cross_entropy(
                    scores, torch.tensor(tags[items], device=encoder.device), ignore_index=IGNORED, reduction="sum"
                )
                for scores, tags in zip(logits, targets, strict=True)
            )
            return sum(losses, torch.zeros((), device=encoder.device)) / max(len(items), 1)

        encoder.tune(labeller._output, steps, loss, progress)
        return labeller

    def read(self, view: View) -> Probabilities:
        # An item that got no piece, such as an invisible character, is outside every span.
        tables = [np.eye(head.size, dtype=np.float32)[np.zeros(view.lengths.sum(), np.intp)] for head in self._heads]
        with torch.inference_mode():
            for batch in _batches(_windows(view), 2 * _BATCH):
                items, logits = self._logits(batch)
                for table, scores in zip(tables, logits, strict=True):
                    table[items] = scores.softmax(-1).cpu().numpy()
        return lambda head, items: tables[head] if items is None else tables[head][items]

    def save(self, folder: Path) -> dict[str, Any]:
        self._encoder.save(folder)
        np.savez(
            folder / "weights.npz", **{name: array.cpu().numpy() for name, array in self._output.state_dict().items()}
        )
        return {"kind": "encoder", "heads": self._heads}

    @classmethod
    def load(cls, folder: Path, heads: Sequence[Head]) -> Self:
        """The reverse of `save`."""
        labeller = cls(Encoder(folder.resolve() / "encoder"), heads)
        with np.load(folder / "weights.npz", allow_pickle=False) as arrays:
            labeller._output.load_state_dict({name: torch.from_numpy(arrays[name]) for name in arrays})
        return labeller


def _batches(windows: Sequence[_Window], size: int) -> Iterator[Sequence[_Window]]:
    return (windows[start : start + size] for start in range(0, len(windows), size))
