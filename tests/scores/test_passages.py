import json

import pytest

from support import needs, run, write


@needs("sklearn")
def test_passage_scores_equal_scikit_learns(tmp_path):
    from sklearn.metrics import f1_score

    gold = write(
        tmp_path / "g.tsv",
        "vertrocken\tLeaving\nvertrocken en vercocht\tLeaving\nniets\tSelling\tLeaving\nvercocht\tSelling\n",
    )
    scores = json.loads(run("evaluate", gold, "--layer", "passage", "--json").stdout)
    truth, guess = [[1, 0], [1, 0], [1, 1], [0, 1]], [[1, 0], [1, 1], [0, 0], [0, 1]]
    for average in ("micro", "macro", "weighted", "samples"):
        assert scores[average]["f1"] == pytest.approx(f1_score(truth, guess, average=average, zero_division=0))
