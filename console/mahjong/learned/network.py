"""A small dense network that gives a number, or a few, for each row of features."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from console.mahjong.learned.position import Array


class Network(NamedTuple):
    """Weights and biases by turns, with a ReLU between layers."""

    parameters: list[Array]

    @classmethod
    def stored(cls, arrays: Mapping[str, Array], name: str) -> Self:
        count = sum(key.startswith(f"{name}.") for key in arrays)
        return cls([arrays[f"{name}.{index}"] for index in range(count)])

    def arrays(self, name: str) -> dict[str, Array]:
        return {f"{name}.{index}": each for index, each in enumerate(self.parameters)}

    def layers(self, rows: Array) -> list[Array]:
        """The input and every layer's output."""
        outputs = [rows.astype(np.float32, copy=False)]
        for index in range(0, len(self.parameters), 2):
            if index:
                np.maximum(outputs[-1], 0, out=outputs[-1])
            outputs.append(outputs[-1] @ self.parameters[index])
            outputs[-1] += self.parameters[index + 1]
        return outputs

    def __call__(self, *parts: Array) -> Array:
        return self.layers(np.concatenate(parts, 1))[-1][:, 0]


def sigmoid(scores: Array) -> Array:
    chances: Array = 1 / (1 + np.exp(-scores.clip(-30, 30)))
    return chances


def softmax(scores: Array, starts: Array) -> Array:
    """Shares that add up to 1 within each group; `starts` are the groups' first rows."""
    sizes = np.diff(starts, append=len(scores))
    raised = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
    shares: Array = raised / np.add.reduceat(raised, starts).repeat(sizes)
    return shares


def row_softmax(scores: Array) -> Array:
    raised = np.exp(scores - scores.max(-1, keepdims=True))
    shares: Array = raised / raised.sum(-1, keepdims=True)
    return shares


def best_rows(scores: Array, starts: Array) -> Array:
    """The first row with the highest score in each group."""
    sizes = np.diff(starts, append=len(scores))
    tops = np.flatnonzero(scores == np.maximum.reduceat(scores, starts).repeat(sizes))
    return tops[np.searchsorted(tops, starts)]
