"""What is found of a score or a set of bands against a yes/no label, and its words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from kbengine.errors import counted
from kbengine.geometry.values import Cell
from kbengine.knowledge.results import Result
from kbengine.layout import Block, Table, figure, within
from kbengine.metrics import noise
from kbengine.metrics.noise import Interval
from kbengine.metrics.risk import ScoreCounts


@dataclass(frozen=True)
class Band(Result):
    """The labelled rows that get one outcome, or any from ``outcome`` up to ``highest``."""

    outcome: Cell
    highest: Cell
    rows: int
    events: int
    rate: float
    rate_interval: Interval | None
    predicted: float | None
    """The mean outcome, if that is a probability."""


@dataclass(frozen=True)
class CutOff(Result):
    """The figures of flagging each row that gets at least this outcome. An abstention is a miss."""

    outcome: Cell
    flagged: int
    sensitivity: float | None
    sensitivity_interval: Interval | None
    specificity: float | None
    specificity_interval: Interval | None
    ppv: float | None
    ppv_interval: Interval | None
    npv: float | None
    npv_interval: Interval | None
    cost: float | None

    def start(self) -> str:
        """The outcome with all its digits, since one less may flag other rows."""
        is_float = isinstance(self.outcome, float)
        return str(self.outcome).removesuffix(".0") if is_float else figure(self.outcome)


@dataclass(frozen=True)
class Calibration(Result):
    """A true probability has an intercept of 0 and a slope of 1."""

    observed: int
    expected: float
    """Events."""
    brier: float
    intercept: float | None
    intercept_interval: Interval | None
    slope: float | None
    slope_interval: Interval | None


@dataclass(frozen=True, kw_only=True)
class Risk(Result):
    """The figures that the option ``positive`` adds."""

    auc: float | None = None
    """Over the answered rows. None without an order, or without both kinds of row."""
    auc_interval: Interval | None = None
    bands: tuple[Band, ...] = ()
    """From the lowest."""
    unanswered: Band | None = None
    cut_offs: tuple[CutOff, ...] = ()
    calibration: Calibration | None = None
    _counts: ScoreCounts | None = field(default=None, repr=False, compare=False)
    """By rank, where there is an AUC."""
    _whole_auc: float | None = field(default=None, repr=False, compare=False)
    """With a tie for each pair that has an unanswered row, so that abstaining wins nothing."""


@dataclass(frozen=True)
class AucTest(Result):
    """DeLong's paired test, on the labelled rows that both answer."""

    first: str
    second: str
    rows: int
    difference: float
    """The first's AUC less the second's."""
    difference_interval: Interval | None
    p_value: float | None

    def summary(self) -> Iterator[str]:
        gap = within(self.difference, self.difference_interval)
        yield (
            f"The AUC of {self.first} minus that of {self.second} is {gap} on "
            f"{counted(self.rows, 'row')}, which is {noise.verdict(self.p_value)}."
        )


def risk_tables(named: Sequence[tuple[str, Risk]]) -> Iterator[Block]:
    yield Table(
        ["name", "outcome", "rows", "events", "rate", "predicted"],
        [
            [name, _span(b), b.rows, b.events, within(b.rate, b.rate_interval), b.predicted]
            for name, risk in named
            for b in filter(None, (*risk.bands, risk.unanswered))
        ],
        names=2,
    ).filled()
    shares = {
        "sensitivity": "sensitivity",
        "specificity": "specificity",
        "ppv": "PPV",
        "npv": "NPV",
    }
    cut_offs = [
        [name, c.start(), c.flagged, *(with_interval(c, s) for s in shares), cost(c.cost)]
        for name, risk in named
        for c in risk.cut_offs
    ]
    if cut_offs:
        yield Table(["name", "at least", "rows", *shares.values(), "cost"], cut_offs, 2).filled()
    fits = ("intercept", "slope")
    calibrations = [
        [name, c.observed, f"{c.expected:.1f}", c.brier, *(with_interval(c, fit) for fit in fits)]
        for name, risk in named
        if (c := risk.calibration)
    ]
    if calibrations:
        headers = ["events", "expected", "Brier", *(f"calibration\n{fit}" for fit in fits)]
        yield Table(["name", *headers], calibrations)


def with_interval(result: Result, name: str) -> str:
    return within(getattr(result, name), getattr(result, f"{name}_interval"))


def cost(total: float | None) -> str | None:
    return None if total is None else f"{total:,.10g}"


def _short(outcome: Cell) -> str:
    return f"{outcome:.6g}" if isinstance(outcome, float) else figure(outcome)


def _span(band: Band) -> str:
    if band.outcome is None:
        return "no answer"
    return " to ".join(dict.fromkeys(map(_short, (band.outcome, band.highest))))
