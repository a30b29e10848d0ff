import json
import random

import pytest

from support import needs, write
from voorval.evaluate import agree


@needs("nltk")
def test_agreement_equals_nltk(tmp_path):
    from nltk.metrics.agreement import AnnotationTask

    rng, words = random.Random(3), [f"w{n:02}" for n in range(90)]
    chosen = {name: [frozenset(rng.sample("XYZ", rng.choice([0, 0, 1, 2]))) for _ in words] for name in "abc"}
    for name, labels in chosen.items():
        spans = [[4 * n, 4 * n + 3, label] for n, own in enumerate(labels) for label in own]
        write(tmp_path / name / "d.jsonl", json.dumps({"text": " ".join(words), "label": spans}))
    scores = agree(tmp_path).to_dict()
    data = [(name, item, own) for name, labels in chosen.items() for item, own in enumerate(labels)]
    strict, loose = AnnotationTask(data), AnnotationTask(data, lambda a, b: float(a != b and not a & b))
    assert scores["alpha"]["typed"] == pytest.approx(strict.alpha())
    assert len(scores["pairs"]) == 3
    for pair in scores["pairs"]:
        assert pair["kappa_strict"] == pytest.approx(strict.kappa_pairwise(pair["a"], pair["b"]))
        assert pair["kappa_loose"] == pytest.approx(loose.weighted_kappa_pairwise(pair["a"], pair["b"]))
