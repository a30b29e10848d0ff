"""The networks' arithmetic on torch, which learns the weights."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from voorval.context.maths import Array, Maths, scan
from voorval.spelling.fold import Offsets


class _Scan(torch.autograd.Function):
    """The gradient of a scan is a scan the other way."""

    @staticmethod
    def forward(context: Any, keep: Array, new: Array) -> Array:
        states = torch.from_numpy(scan(keep.detach().numpy(), new.detach().numpy().copy()))
        context.save_for_backward(keep, states)
        return states

    @staticmethod
    def backward(context: Any, *slopes: Array) -> tuple[Array, Array]:
        keep, states = context.saved_tensors
        of_new = slopes[0].clone(memory_format=torch.contiguous_format)
        scan(keep.detach().roll(-1, 0).numpy()[::-1], of_new.numpy()[::-1])
        of_keep = of_new * states.roll(1, 0)
        of_keep[0] = 0
        return of_keep, of_new


class TorchMaths(Maths):
    """Makes each weight when it is first asked for."""

    def __init__(self, dropout: float) -> None:
        self.weights: dict[str, Array] = {}
        self.dropout = dropout
        self._tables_of_pieces: set[str] = set()

    def _weight(self, name: str, make: Callable[[], Array]) -> Array:
        if name not in self.weights:
            self.weights[name] = make().requires_grad_()
        return self.weights[name]

    def dense(self, name: str, inputs: Array, width: int) -> Array:
        count = inputs.shape[-1]
        matrix = self._weight(name, lambda: torch.randn(count, width) * (0.5 / count) ** 0.5)
        # Memories start out with spans from one token to many.
        spread = torch.linspace(-0.5, 2, max(width // 2, 1)).repeat(2) if name.endswith("keep") else torch.zeros(width)
        return torch.addmm(self._weight(f"{name} bias", lambda: spread), inputs, matrix)

    def embedded(self, name: str, numbers: Offsets, shape: tuple[int, int]) -> Array:
        return self.rows(self._weight(name, lambda: torch.randn(shape) * 0.05), numbers)

    def spelt(self, name: str, pieces: Offsets, shape: tuple[int, int]) -> Array:
        self._tables_of_pieces.add(name)
        table = self._weight(name, lambda: torch.zeros(shape))
        rows = torch.from_numpy(np.ascontiguousarray(pieces.T) % len(table))
        vectors = functional.embedding_bag(rows, table, mode="sum", padding_idx=0)
        # Whole words go missing, as new words will.
        return vectors * (torch.rand(len(vectors), 1) >= 2 * self.dropout)

    def constant(self, values: Array) -> Array:
        return torch.from_numpy(np.ascontiguousarray(values, np.float32))

    def rows(self, table: Array, numbers: Offsets) -> Array:
        return table.index_select(0, torch.from_numpy(numbers.ravel())).reshape(*numbers.shape, table.shape[1])

    def joined(self, arrays: Sequence[Array], axis: int = -1) -> Array:
        return torch.cat(list(arrays), axis)

    def relu(self, values: Array) -> Array:
        return values.relu()

    def share(self, values: Array, most: float) -> Array:
        return (values.tanh() + 1) * (most / 2)

    def zeroed(self, values: Array, rows: Array) -> Array:
        return values * self.constant(~rows[:, None])

    def dropped(self, values: Array) -> Array:
        if not self.dropout:
            return values
        # numpy draws bytes several times as fast as torch draws numbers.
        draws = np.frombuffer(np.random.bytes(values.numel()), np.uint8).reshape(values.shape)
        return values * self.constant((draws >= 256 * self.dropout) * np.float32(1 / (1 - self.dropout)))

    def scanned(self, keep: Array, new: Array) -> Array:
        return _Scan.apply(keep, new)  # type: ignore[no-untyped-call, unused-ignore]

    def stored(self) -> dict[str, Array]:
        """The weights as the package has them."""
        arrays: dict[str, Array] = {}
        for name, weight in self.weights.items():
            values = weight.detach().numpy()
            arrays |= quantised(name, values) if name in self._tables_of_pieces else {name: values.astype(np.float16)}
        return arrays


def quantised(name: str, table: Array) -> dict[str, Array]:
    """A byte for each value, and a scale for each column."""
    scale = np.quantile(np.abs(table), 0.9999, axis=0).astype(np.float32) / 127 + 1e-12
    return {name: (table / scale).round().clip(-127, 127).astype(np.int8), f"{name} scale": scale}
