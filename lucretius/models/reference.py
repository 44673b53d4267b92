"""A sample of the rows that a model learned from, and how far other rows are from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from lucretius.models.inputs import Array, TrainingSet

REFERENCE_ROWS = 1000
NEIGHBOURS = 12
CHUNK_ROWS = 512
HEADROOM = 3.0  # a feature is cut off at this many times its 99th percentile


def compress(values: Array) -> Array:
    """A square root that keeps the sign: counts and rates have long tails."""
    return np.asarray(np.sign(values) * np.sqrt(np.abs(values)))


def ceilings(*samples: Array) -> Array:
    """Where to cut each feature off, since counters glitch.

    Zeros are left out of the percentile, so that a rare event still counts.
    """
    tops = [
        [np.quantile(column[column > 0], 0.99) if column.any() else 0 for column in columns]
        for columns in (np.abs(sample).T for sample in samples)
    ]
    return np.asarray(HEADROOM * np.max(tops, axis=0))


def distances(rows: Array, others: Array) -> Array:
    """Euclidean, from each of `rows` to each of `others`, as |a|² - 2ab + |b|².

    Both are centred first: a large common offset would leave only rounding noise of that sum.
    """
    centre = others.mean(axis=0)
    rows, others = rows - centre, others - centre
    squares = rows @ (-2 * others.T)
    squares += np.einsum("ij,ij->i", rows, rows)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


def chunks(count: int) -> list[slice]:
    return [slice(start, start + CHUNK_ROWS) for start in range(0, count, CHUNK_ROWS)]


def even_sample(workload: Array, count: int, seed: int) -> Array:
    """At most `count` row numbers, shared evenly among workloads."""
    shuffled = np.random.default_rng(seed).permutation(len(workload))
    order = shuffled[np.argsort(workload[shuffled], kind="stable")]
    turn = np.arange(len(order)) - np.searchsorted(workload[order], workload[order])
    return np.sort(order[np.argsort(turn, kind="stable")[:count]])


class Neighbours(NamedTuple):
    distance: (
        Array  # from each row to the nearest reference row, in standard deviations per feature
    )
    numbers: Array  # of each row's nearest few


@dataclass(frozen=True)
class ReferenceSet:
    values: Array
    centre: Array
    spread: Array

    @classmethod
    def of(cls, training: TrainingSet, seed: int) -> tuple[Self, Array]:
        """The set, and the numbers of the training rows in it."""
        rows = even_sample(training.workload, REFERENCE_ROWS, seed)
        roots = compress(training.inputs.values[rows])
        spread = np.where(np.ptp(roots, axis=0) > 0, roots.std(axis=0), 1)
        return cls(training.inputs.values[rows], roots.mean(axis=0), spread), rows

    def around(self, values: Array, groups: tuple[Array, Array] | None = None) -> Neighbours:
        """`groups` labels the rows and ours, and keeps each row from those of its own group."""
        count = min(NEIGHBOURS, len(self.values))
        nearest, neighbours = np.empty(len(values)), np.empty((len(values), count), int)
        for part in chunks(len(values)):
            apart = distances(self._place(values[part]), self._points)
            if groups:
                apart[groups[0][part, None] == groups[1]] = np.inf
            nearest[part] = apart.min(axis=1)
            # Counts repeat, so ties are common, and rounding noise must not be what breaks them.
            ranks = np.round(apart, 5) + 1e-9 * np.arange(len(self.values))
            neighbours[part] = ranks.argpartition(count - 1, axis=1)[:, :count]
        return Neighbours(nearest, neighbours)

    def distance(self, values: Array) -> Array:
        """As in `around`, without the cost of ranking the neighbours."""
        parts = (distances(self._place(values[part]), self._points) for part in chunks(len(values)))
        return np.concatenate([np.empty(0), *(apart.min(axis=1) for apart in parts)])

    @cached_property
    def _points(self) -> Array:
        return self._place(self.values)

    def _place(self, values: Array) -> Array:
        return np.asarray((compress(values) - self.centre) / self.spread / len(self.spread) ** 0.5)
