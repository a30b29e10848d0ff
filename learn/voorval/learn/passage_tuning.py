"""Fine-tunes an encoder to label passages. Its answer is averaged with that of the words and letter groups."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from voorval.errors import require
from voorval.learn.neural import Encoder
from voorval.learn.passages import PassageFeatures, PassageModel
from voorval.lexicon import Ontology

torch = require("torch", "neural")
_BATCH = 16
_LONGEST = 128
_PROBE_STEPS = 200
# Embeddings have length 1, which would leave a linear layer too little to work with.
_SCALE = 8


def tuned_model(
    texts: Sequence[str],
    labels: Sequence[Iterable[str]],
    ontology: Ontology,
    name: str,
    epochs: int,
    seed: int = 0,
    progress: bool = False,
) -> PassageModel:
    """With the encoder of this name, after so many passes over the texts."""
    model = PassageModel.fit(PassageFeatures.of(texts, None), labels, ontology)
    torch.manual_seed(seed)
    encoder = Encoder(name)
    rows = [[label in own for label in model.settings["labels"]] for own in map(set, labels)]
    truth = torch.tensor(rows, dtype=torch.float32, device=encoder.device)
    # Rare labels weigh more, since the score is averaged over labels.
    weights = 2 * (1 / truth.mean(0) / truth.shape[1]).clip(1) ** 0.5
    head = torch.nn.Linear(encoder.model.config.hidden_size, truth.shape[1]).to(encoder.device)

    def loss(embeddings: Any, numbers: Any) -> Any:
        scores = head(_SCALE * torch.nn.functional.normalize(embeddings))
        costs = torch.nn.functional.binary_cross_entropy_with_logits(scores, truth[numbers], pos_weight=weights)
        return costs * truth.shape[1]

    # A head that is random would first wreck the encoder.
    frozen = torch.tensor(encoder.embed(texts, progress), device=encoder.device)
    optimiser = torch.optim.AdamW(head.parameters(), 0.02, weight_decay=0.05)
    for _ in range(_PROBE_STEPS):
        optimiser.zero_grad()
        loss(frozen, slice(None)).backward()
        optimiser.step()
    batches = _batches_of_like_length(texts, epochs, np.random.default_rng(seed))
    encoder.tune(head, batches, lambda own: loss(encoder.summed([texts[at] for at in own], _LONGEST), own), progress)
    matrix, bias = (array.detach().cpu().numpy() for array in (head.weight, head.bias))
    model.encoder = encoder
    model.arrays |= {"head": _SCALE * matrix.T, "head bias": bias, "dense": np.zeros_like(matrix.T)}
    model.arrays["thresholds"] = (model.arrays["thresholds"] + 0.5) / 2
    return model


def _batches_of_like_length(texts: Sequence[str], epochs: int, rng: np.random.Generator) -> list[list[int]]:
    lengths = np.array([len(text) for text in texts])
    batches = []
    for _ in range(epochs):
        order = np.argsort(lengths * rng.uniform(0.9, 1.1, len(texts)))
        own = np.array_split(order, max(len(texts) // _BATCH, 1))
        batches += [own[number].tolist() for number in rng.permutation(len(own))]
    return batches
