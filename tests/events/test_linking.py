import numpy as np
from scipy.sparse import csr_array

from voorval.events.linking import UNPLACED, Linker


def test_a_cluster_that_grew_together_by_accident_splits():
    rows = np.array([[1, 0, 0.6], [0, 1, 0.6]] * 4, np.float32)
    linker = Linker(csr_array(rows / np.linalg.norm(rows, axis=1, keepdims=True)), np.full((8, 2), np.nan), 0.2)
    early = linker.add(np.full(8, UNPLACED), np.arange(2))
    assert early[0] == early[1]
    assert linker.add(early, np.arange(2, 8)).tolist() == [0, 1] * 4
