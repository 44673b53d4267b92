"""A fit of power that can only rise with load, and so stays sane far from its rows.

It is non-negative least squares (Lawson and Hanson 1974) on three kinds of term: the square root
of each feature, turned to rise with power; hinges in the load, which is one weighted sum of those
roots; and a guide, which is the teacher's watts or else the hardware's usual curve in CPU use.

Ridge penalties draw the slopes towards a shape known beforehand, times one constant. They weigh
against the mean error, not the summed one, so that rows from a narrow range of load cannot
outvote that shape however many they are.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lucretius.models.cpu import load_weights
from lucretius.models.inputs import Array, Inputs, TrainingSet, even_weights
from lucretius.models.reference import ceilings, compress

RELEVANCE = 12  # the power of its correlation with watts, in proportion to which a feature counts
KNOTS = 7
LOAD_SCALE, GUIDE_SCALE = 3.0, 2.0  # prior scales of slopes, against 1 for all the roots together
RIDGE, GAIN_RIDGE = 0.03, 0.002  # on each slope, and on the constant that stretches them all
FEW_ROWS = 15  # with this many, the rows have half their full weight against the ridges
WIDE_POWER, WIDE_CPU = 0.3, 0.5  # spans that show a curve's shape: of mean power, and of √CPU use
WIDEST = 6.0  # peak over idle power, where no teacher says
MARGINS = np.array([0.95, 1.1])


@dataclass(frozen=True)
class Basis:
    """The terms that are made of features."""

    ceilings: Array
    centre: Array
    scale: Array  # by feature: its relevance over its spread, negative if it falls as power rises
    load: Array  # the weight of each scaled root in the load
    knots: Array

    @classmethod
    def from_examples(cls, examples: Array, watts: Array, rows: Array) -> Self:
        """From examples that show which features go with power. `rows` only widen the ranges."""
        tops = ceilings(examples, rows)
        roots, others = (compress(part.clip(-tops, tops)) for part in (examples, rows))
        centre, target = roots.mean(axis=0), watts / watts.mean() - 1
        spread = np.where(np.ptp(roots, axis=0) > 0, roots.std(axis=0), np.inf)
        correlation = target @ (roots - centre) / len(roots) / spread / max(target.std(), 1e-9)
        relevance = correlation**RELEVANCE / max(np.sum(correlation**RELEVANCE), 1e-99)
        scale = np.sign(correlation) * np.sqrt(relevance) / np.maximum(spread, others.std(axis=0))
        scaled = (roots - centre) * scale
        load = _ridge(scaled / len(roots) ** 0.5, target / len(roots) ** 0.5, np.zeros(len(scale)))
        knots = np.linspace((scaled @ load).min(), (scaled @ load).max(), KNOTS + 2)[1:-1]
        return cls(tops, centre, scale, load, knots)

    def terms(self, values: Array) -> Array:
        """The load, then the hinges that bend it down and up, then the roots."""
        roots = (compress(values.clip(-self.ceilings, self.ceilings)) - self.centre) * self.scale
        load = (roots @ self.load)[:, None]
        bent = np.hstack([load, np.minimum(load, self.knots), np.maximum(load, self.knots)])
        return np.hstack([LOAD_SCALE * bent, roots])


@dataclass(frozen=True)
class MonotoneFit(Basis):
    slopes: Array  # watts for each term, and last for the guide
    intercept: Array
    limits: Array  # of watts
    breadth: Array  # from 0 to 1: how much of a machine's range its examples showed

    @classmethod
    def fit(cls, training: TrainingSet, guide: Array | None) -> Self:
        """The shape comes from the teacher's examples or from the rows, whichever span more.

        It comes from the guide instead as far as both are narrow, and as far as the teacher,
        just as it is, is closer to the meter than the shape is to the teacher.
        """
        values, power, examples = training.inputs.values, training.power, training.examples
        shape = _Shape.of(examples, training.inputs) if examples else None
        span = max(2, shape.watts_span) if shape and shape.breadth == 1 else WIDEST
        closeness = 0.0
        if shape and guide is not None:
            closeness = 1 / (1 + (np.mean(np.abs(guide / power - 1)) / shape.error) ** 4)
        if shape is None or shape.breadth < 1:
            own = _Shape.of(replace(training.inputs, taught=power), training.inputs)
            shape = own if shape is None or own.breadth > shape.breadth else shape

        share = 1.0 if guide is None else shape.breadth * (1 - closeness)
        guide = np.ones(len(power)) if guide is None else np.maximum(guide, 1e-9)
        terms = shape.basis.terms(values)
        weight = even_weights(training.workload) / power**2  # errors are relative
        weight /= weight.sum()
        evidence = len(power) / (len(power) + FEW_ROWS)
        scales = np.append(np.full(terms.shape[1], share), GUIDE_SCALE / (weight @ guide))
        design = np.column_stack([terms, guide]) * scales
        centre, mean = weight @ design, weight @ power
        root = np.sqrt(evidence * weight)
        design, target = (design - centre) * root[:, None], (power / mean - 1) * root

        prior = np.append(shape.relative_slopes(weight @ terms), (1 - share) / GUIDE_SCALE)
        expected = design @ prior
        gain = (expected @ target + GAIN_RIDGE) / (expected @ expected + GAIN_RIDGE)
        slopes = mean * _ridge(design, target, max(gain, 0.1) * prior)
        low, high = power.min(), power.max()
        return cls(
            **vars(shape.basis),
            slopes=slopes * scales,
            intercept=np.array(mean - centre @ slopes),
            limits=MARGINS * [min(low, high / span), max(high, low * span)],
            breadth=np.array(shape.breadth),
        )

    def watts(self, values: Array, guide: Array | None) -> Array:
        guided = self.slopes[-1] * (1 if guide is None else guide)
        watts = self.terms(values) @ self.slopes[:-1] + guided + self.intercept
        return np.asarray(watts.clip(*self.limits))


@dataclass(frozen=True)
class _Shape:
    """The watts of some examples, over their mean, as a sum of terms."""

    basis: Basis
    centre: Array
    slopes: Array
    error: float  # its mean, on the examples
    least: float
    watts_span: float  # their highest over their lowest
    breadth: float

    @classmethod
    def of(cls, examples: Inputs, rows: Inputs) -> Self:
        assert examples.taught is not None
        watts = np.maximum(examples.taught, 1e-9)
        basis = Basis.from_examples(examples.values, watts, rows.values)
        terms, relative, root_count = (
            basis.terms(examples.values),
            watts / watts.mean(),
            len(watts) ** 0.5,
        )
        centre, line = terms.mean(axis=0), np.eye(terms.shape[1])[0] / LOAD_SCALE
        slopes = _ridge((terms - centre) / root_count, (relative - 1) / root_count, line)
        breadth = min(1, _span(terms @ slopes) / WIDE_POWER)
        if (cpu := load_weights(examples.names, examples.values)).any():
            use = np.sqrt((examples.values @ cpu).clip(0, 1))
            breadth = min(breadth, _span(use) / WIDE_CPU)
        least = float(np.quantile(relative, 0.01))
        error = max(np.mean(np.abs((1 + (terms - centre) @ slopes) / relative - 1)), 1e-3)
        return cls(basis, centre, slopes, error, least, relative.max() / least, breadth)

    def relative_slopes(self, terms: Array) -> Array:
        """The slopes as shares of the watts at these terms."""
        return np.asarray(self.slopes / max(1 + (terms - self.centre) @ self.slopes, self.least))


def _span(values: Array) -> float:
    return float(np.ptp(np.quantile(values, [0.01, 0.99])))


def _ridge(design: Array, target: Array, prior: Array) -> Array:
    """The slopes, none below 0, with the least |design·slopes - target|² + RIDGE·|slopes - prior|².

    The triangle of a QR decomposition stands in for the design, as it has fewer rows.
    """
    from scipy.optimize import nnls  # slow to import, and estimating does without it

    upper = np.asarray(np.linalg.qr(np.vstack([design, RIDGE**0.5 * np.eye(len(prior))]), "r"))
    projection = np.linalg.solve(upper.T, design.T @ target + RIDGE * prior)
    return np.asarray(nnls(upper, projection, maxiter=50 * len(prior))[0])
