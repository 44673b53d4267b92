"""Extremely randomised trees (Geurts et al. 2006). scikit-learn grows them and NumPy runs them.

Each tree is grown without one fold's rows, so the forest is its own cross-validation.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lucretius.models.blend.rows import Rows, Task
from lucretius.models.family import Array

TREES = 48
LEAVES = 2000  # roughly the most that a tree has
LEAF = 2
FEATURES = 0.33
DEPTH = 24
RANK_TREES = 16


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees in one table. A leaf's two children are itself."""

    roots: Array
    feature: Array
    threshold: Array
    children: Array
    value: Array
    slope: Array  # of the teacher, whose residual the trees learn

    @classmethod
    def fit(cls, task: Task, slope: float) -> tuple[Self, Array]:
        """The forest, and each fold's estimates of the rows that it holds out."""
        X, base = _table(task.rows), slope * task.rows.taught
        folds = task.held if len(task.held) else np.zeros((1, len(X)), bool)
        rng = np.random.RandomState(task.seed)
        trees, fits = [], np.full(folds.shape, np.nan)
        for fold, held in enumerate(folds):
            kept = X[~held], (task.level - base)[~held], task.weight[~held]
            grown = [_grow(*kept, rng) for _ in range(-(-TREES // len(folds)))]
            fits[fold, held] = np.mean([tree.predict(X[held])[:, 0] for tree in grown], axis=0)
            trees += grown
        return cls(*_joined(trees), np.array(slope)), (fits + base)[: len(task.held)]

    def level(self, rows: Rows) -> Array:
        X = _table(rows)
        cells, children = X.ravel(), self.children.ravel()
        starts = X.shape[1] * np.arange(len(X))
        nodes = np.repeat(self.roots[:, None], len(X), axis=1)
        for _ in range(DEPTH):
            right = cells.take(starts + self.feature.take(nodes)) > self.threshold.take(nodes)
            nodes = children.take(2 * nodes + right)
        return np.asarray(self.value[nodes].mean(axis=0, dtype=float) + self.slope * rows.taught)


def importances(values: Array, level: Array, seed: int) -> Array:
    """Each feature's share of the variance that trees explain."""
    rng, X = np.random.RandomState(seed), np.ascontiguousarray(values, np.float32)
    trees = [_grow(X, level, np.ones(len(X)), rng) for _ in range(RANK_TREES)]
    return np.asarray(np.mean([tree.compute_feature_importances() for tree in trees], axis=0))


def _table(rows: Rows) -> Array:
    now, past = rows.straight[:, :1], rows.straight[:, 1:]
    return np.concatenate([now, past], axis=1, dtype=np.float32).reshape(len(now), -1)


def _grow(X: Array, target: Array, weight: Array, rng: np.random.RandomState) -> Any:
    from sklearn.tree import ExtraTreeRegressor  # serving does without its memory

    tree = ExtraTreeRegressor(
        max_depth=DEPTH,
        min_samples_leaf=max(LEAF, len(X) // LEAVES),
        max_features=FEATURES if X.shape[1] > 12 else 1.0,
        random_state=rng,
    )
    return tree.fit(X, target, weight, check_input=False).tree_


def _joined(trees: list[Any]) -> tuple[Array, Array, Array, Array, Array]:
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    feature, threshold, left, right, value = (
        np.concatenate([getattr(tree, name).ravel() for tree in trees])
        for name in ("feature", "threshold", "children_left", "children_right", "value")
    )
    children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
    children = np.where(left[:, None] < 0, np.arange(len(left))[:, None], children)
    return roots, feature.clip(0), threshold, children, value.astype(np.float32)
