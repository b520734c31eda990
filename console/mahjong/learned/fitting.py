"""Fits a network by Adam, to yes-or-no labels or to one choice in each group of rows."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from console.mahjong.learned.network import Network, row_softmax, sigmoid, softmax
from console.mahjong.learned.position import Array

_RATE, _DECAY, _WARM_STEPS = 3e-3, 0.05, 100
_SAMPLE = 50_000


class Examples(NamedTuple):
    """Groups of consecutive rows. Each group has a row of `context`, and each row a label."""

    rows: Array
    context: Array
    sizes: Array
    labels: Array

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*(np.concatenate(each) for each in zip(*parts, strict=True)))

    @classmethod
    def single(cls, rows: Array, labels: Array) -> "Examples":
        """Each row a group of its own."""
        return cls(rows, rows[:, :0], np.ones(len(rows), int), labels)


def _batch(examples: Examples, starts: Array, groups: Array) -> tuple[Array, Array, Array]:
    """These groups' inputs and labels, and where each group starts among them."""
    sizes = examples.sizes[groups]
    firsts = np.cumsum(sizes) - sizes
    rows = np.arange(sizes.sum()) + (starts[groups] - firsts).repeat(sizes)
    inputs = np.concatenate([examples.rows[rows], examples.context[groups].repeat(sizes, 0)], 1)
    return inputs.astype(np.float32), examples.labels[rows], firsts


def _gradients(network: Network, outputs: list[Array], error: Array) -> list[Array]:
    found: list[Array] = []
    for layer in reversed(range(len(outputs) - 1)):
        found[:0] = [outputs[layer].T @ error, np.ones(len(error), np.float32) @ error]
        if layer:
            weights = network.parameters[2 * layer].T
            error = error * weights if len(weights) == 1 else error @ weights
            error *= outputs[layer] > 0
    return found


def fit(
    examples: Examples,
    widths: Sequence[int],
    epochs: int,
    *,
    choice: bool,
    batch: int = 256,
    seed: int = 0,
) -> Network:
    """With `choice`, a group's scores go through a softmax; otherwise each through a sigmoid.

    A label that is a row of shares gets as many outputs, and a softmax across them.
    """
    rng, count = np.random.default_rng(seed), len(examples.sizes)
    starts = np.cumsum(examples.sizes) - examples.sizes
    sample = _batch(examples, starts, rng.permutation(count)[:_SAMPLE])[0]
    mean, scale = sample.mean(0), 1 / np.maximum(sample.std(0), 0.3)
    network = Network([])
    for inputs, width in pairwise([len(mean), *widths, *(examples.labels.shape[1:] or [1])]):
        weights = rng.normal(0, inputs**-0.5, (inputs, width))
        network.parameters.extend([weights.astype(np.float32), np.zeros(width, np.float32)])
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in network.parameters]
    step, steps = 0, epochs * -(-count // batch)
    for _ in range(epochs):
        for groups in np.array_split(rng.permutation(count), -(-count // batch)):
            rows, labels, firsts = _batch(examples, starts, groups)
            rows -= mean
            rows *= scale
            outputs = network.layers(rows)
            if labels.ndim == 2:
                error = row_softmax(outputs[-1]) - labels
            else:
                scores = outputs[-1][:, 0]
                error = ((softmax(scores, firsts) if choice else sigmoid(scores)) - labels)[:, None]
            # Tiny errors would end as subnormal numbers, which are many times slower.
            error[np.abs(error) < 1e-6] = 0
            gradients = _gradients(network, outputs, error.astype(np.float32))
            step += 1
            rate = _RATE * min(step / _WARM_STEPS, 1, 1.4 * (1 - step / steps) + 0.005)
            for each, gradient, (first, second) in zip(
                network.parameters, gradients, moments, strict=True
            ):
                gradient += 1e-12
                first += 0.1 * (gradient - first)
                second += 0.01 * (gradient * gradient - second)
                each -= rate * (first / (np.sqrt(second) + 1e-6) + _DECAY * each)
    # The scaling of the inputs moves into the first layer.
    network.parameters[0] *= scale[:, None]
    network.parameters[1] -= mean @ network.parameters[0]
    return network


def logistic(inputs: Array, labels: Array) -> Array:
    """The weights of a logistic regression, by Newton's method from "trust the first column"."""
    weights: Array = np.eye(inputs.shape[1])[0]
    for _ in range(20):
        chances = sigmoid(inputs @ weights)
        curve = (inputs.T * (chances * (1 - chances))) @ inputs + np.eye(len(weights))
        weights -= np.linalg.solve(curve, inputs.T @ (chances - labels))
    return weights
