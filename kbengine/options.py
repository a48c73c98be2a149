"""The one table of options. The command line, MCP and Prolog take theirs from it.

An option is a key of one group below, annotated with its ``Option``. A function names the groups
that it takes, and has ``checked`` turn its keywords into a frozen ``Options``.
"""

import math
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    TypeAlias,
    TypedDict,
    cast,
    get_args,
    get_origin,
)

from kbengine import faces
from kbengine.arguments import alternatives, conformed
from kbengine.errors import OptionError, check_choice, suggestion

EngineName: TypeAlias = Literal["auto", "numpy", "prolog"]
TaskName: TypeAlias = Literal["classification", "regression"]
RegionMode: TypeAlias = Literal["stated", "sound", "exclusive"]
Subset: TypeAlias = Literal[
    "congruence", "backward-compatible", "backward-compatible-congruence", "all"
]
Ends: TypeAlias = Literal["upper", "lower", "both", "neither"]
Count: TypeAlias = Literal["subset", "all"]
Loss: TypeAlias = Literal["accuracy", "balanced", "f1", "r2", "mae", "mse"]
Readability: TypeAlias = Literal["rules", "conditions"]
ScoreName: TypeAlias = Literal["fire", "qs", "wind"]
Vote: TypeAlias = Literal["unanimity", "majority", "priority", "weighted"]
Domain: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
FROM_DATA = "data"
"""The domain that the rows show."""


class Range(NamedTuple):
    holds: Callable[[Any], bool]
    wording: str


_FROM_0 = Range(lambda x: 0 <= x < math.inf, "a number from 0 up")
_ABOVE_0 = Range(lambda x: 0 < x < math.inf, "a number above 0")
_SECONDS = Range(lambda x: 0 < x < 1e7, "a number above 0 and below 10,000,000")
_COSTS = Range(lambda x: all(map(_FROM_0.holds, x.values())), "a number from 0 up for each label")
_SHARE = Range(lambda x: 0 < x < 1, "between 0 and 1")


def _at_least(least: int) -> Range:
    return Range(lambda x: x >= least, f"at least {least}")


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    default: Any = None
    range: Range | None = None
    needs: str | None = None
    """Another option, without which any value but the default has no meaning."""
    only_in_python: bool = False
    name: str = ""
    type: Any = None

    @property
    def alternatives(self) -> tuple[Any, ...]:
        return alternatives(self.type)

    @property
    def choices(self) -> tuple[str, ...]:
        literals = (kind for kind in self.alternatives if get_origin(kind) is Literal)
        return get_args(next(literals, None))

    @property
    def is_list(self) -> bool:
        return get_origin(self.alternatives[0]) in (Sequence, Collection)

    @property
    def description(self) -> str:
        if self.default is None or self.default is False or self.default == ():
            return self.help
        shown = ",".join(map(str, self.default)) if self.is_list else self.default
        return f"{self.help} (default {f'{shown:g}' if isinstance(shown, float) else shown})"

    def checked(self, given: object) -> Any:
        what, value = f"the {self.name.replace('_', ' ')}", conformed(self.name, given, self.type)
        if value is not None and self.choices and Any not in self.alternatives:
            check_choice(what, value, self.choices)
        if value is not None and self.range and not self.range.holds(value):
            raise OptionError(f"{what} must be {self.range.wording}, not {value!r}.")
        return value


class NotationOptions(TypedDict, total=False):
    format: Annotated[
        str | None, Option("read the rules in this format instead of detecting it", "NAME")
    ]
    classes: Annotated[
        Sequence[str] | None,
        Option(
            "name the classes if the file does not: the positive and then the negative, or "
            "0=A,1=B,... for a boosted model",
            "YES,NO",
        ),
    ]
    ends: Annotated[
        Ends | None,
        Option(
            "which ends of the range `X in [a, b]` are included (default: upper in Prolog, both "
            "in plain text)"
        ),
    ]
    predicate: Annotated[
        str | None, Option("the predicate that gives the outcome, if several could", "NAME/ARITY")
    ]
    features: Annotated[
        Sequence[str] | None,
        Option("name the features, in the order of the predicate's arguments", "A,B,..."),
    ]
    otherwise: Annotated[
        str | int | float | None, Option("give this outcome when no rule fires", "OUTCOME")
    ]
    threshold: Annotated[
        float | None,
        Option(
            "make a two-class model predict its second class when that class's probability is at "
            "least this",
            "P",
            range=_SHARE,
        ),
    ]


class ReadingOptions(NotationOptions, total=False):
    outcome: Annotated[
        str | int | None,
        Option(
            "choose the outcome: an argument's position in Prolog (from 1), an output's name in a "
            "decision table, or `probability` for a model",
            "NAME|N",
        ),
    ]


class BudgetOptions(TypedDict, total=False):
    time_limit: Annotated[
        float,
        Option(
            "stop if one solution or row takes more seconds than this; if you set it, it also "
            "limits each proof",
            "SECONDS",
            10.0,
            _SECONDS,
        ),
    ]
    memory_limit: Annotated[
        int, Option("stop if Prolog needs more megabytes than this", "MB", 1024, _ABOVE_0)
    ]


class LimitOptions(BudgetOptions, total=False):
    trust: Annotated[
        bool,
        Option(
            "turn off the sandbox, so that rules can use files and run programs; only for rules "
            "that you trust",
            default=False,
        ),
    ]


class WorkerOptions(TypedDict, total=False):
    workers: Annotated[
        int, Option("run at most this many queries at once; the others wait", "N", 16, _ABOVE_0)
    ]


class StoreOptions(TypedDict, total=False):
    store: Annotated[
        str | os.PathLike[str] | None,
        Option("keep the knowledge bases and their changes in this SQLite file", "FILE"),
    ]


class TableOptions(TypedDict, total=False):
    columns: Annotated[
        Sequence[str] | None,
        Option("name the columns of a table that has no header row", "A,B,..."),
    ]
    separator: Annotated[
        str | None,
        Option("split the table's cells at this character instead of detecting it", "CHARACTER"),
    ]
    decimal: Annotated[
        Literal[".", ","] | None,
        Option("the decimal mark of the table's numbers, if it is ambiguous"),
    ]
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        Option("how to read an ambiguous date in the table, such as 03/04/2024"),
    ]
    encoding: Annotated[
        str | None, Option("read the table in this text encoding instead of detecting it", "NAME")
    ]
    sheet: Annotated[str | None, Option("read this sheet of an Excel workbook", "NAME")]


class DomainOptions(TypedDict, total=False):
    domain: Annotated[
        Domain | None,
        Option(
            "declare the values that each feature can take, with feature/2 facts; or give `data` "
            "to use the ranges and categories in the data",
            "FILE",
        ),
    ]


class EngineOptions(TypedDict, total=False):
    engine: Annotated[
        EngineName,
        Option(
            "run the rules in NumPy or in Prolog; auto uses NumPy, which is faster, when it can",
            default="auto",
        ),
    ]


class MissingOptions(TypedDict, total=False):
    missing: Annotated[
        Literal["keep", "drop"],
        Option(
            "keep or drop the rows in which a feature that the rules test is missing",
            default="keep",
        ),
    ]


class LabelOptions(TypedDict, total=False):
    target: Annotated[
        str | None, Option("the column that holds each row's label (its correct outcome)", "COLUMN")
    ]
    labels: Annotated[
        Mapping[Any, Any] | None,
        Option("rename the data's labels to match the rules' outcomes", "OLD=NEW,..."),
    ]
    task: Annotated[
        TaskName | None,
        Option("treat numeric outcomes as classes or as quantities (default: detected)"),
    ]


class CostOptions(TypedDict, total=False):
    cost: Annotated[
        Mapping[Any, float] | None,
        Option(
            "the cost of getting a row with this label wrong; any other error costs 1",
            "LABEL=N,...",
            None,
            _COSTS,
        ),
    ]


class RiskOptions(TypedDict, total=False):
    positive: Annotated[
        str | int | float | None,
        Option(
            "the label of the event to predict; adds event rates, cut-offs, AUC and calibration",
            "LABEL",
        ),
    ]
    bands: Annotated[
        Sequence[str | float] | None,
        Option(
            "list the risk bands from lowest to highest, or the cut-offs that divide a numeric "
            "score into bands",
            "A,B,...",
            needs="positive",
        ),
    ]


class GroupOptions(TypedDict, total=False):
    by: Annotated[
        str | None,
        Option(
            "also give the results for each value of this column, and test whether the groups "
            "differ",
            "COLUMN",
        ),
    ]


class ToleranceOptions(TypedDict, total=False):
    tolerance: Annotated[
        float | None,
        Option(
            "treat numeric outcomes as equal if they differ by at most this much",
            "X",
            range=_FROM_0,
        ),
    ]


class SeedOptions(TypedDict, total=False):
    seed: Annotated[int, Option("seed every random choice with this number", "N", 0, _at_least(0))]


class FoldOptions(SeedOptions, total=False):
    folds: Annotated[
        int | None,
        Option(
            "also split the rows into this many folds, and give each metric's mean and standard "
            "deviation over them",
            "K",
            range=_at_least(2),
        ),
    ]
    repeats: Annotated[
        int,
        Option("repeat the split into folds this many times", "N", 1, _at_least(1), needs="folds"),
    ]


class ClusterOptions(TypedDict, total=False):
    scheduler: Annotated[
        str | None, Option("process Parquet data on the Dask cluster at this address", "ADDRESS")
    ]


class RegionOptions(TypedDict, total=False):
    region: Annotated[
        RegionMode,
        Option(
            "which instances make up a rule's region: those that meet its conditions (stated), "
            "those of them that get its outcome (sound), or those on which it fires (exclusive)",
            default="sound",
        ),
    ]


class SimilarityOptions(RegionOptions, total=False):
    subset: Annotated[
        Subset | None,
        Option(
            "average similarity over the rows where the two agree (congruence), where the second "
            "is right (backward-compatible), where both are right, or over all rows (default: "
            "both right, or congruence without labels)"
        ),
    ]
    count: Annotated[
        Count,
        Option(
            "when counting the rows in a region, count only the subset's rows or all rows",
            default="subset",
        ),
    ]


class WindOptions(TypedDict, total=False):
    wind: Annotated[
        Sequence[float | str],
        Option(
            "how much accuracy, size and coverage count in the WInd score; each weight is a "
            "number or none, slight, medium, high or very-high",
            "A,B,G",
            (1, 1, 1),
        ),
    ]
    readability: Annotated[
        Readability,
        Option("measure a theory's size by counting its rules or its conditions", default="rules"),
    ]


class QualityOptions(WindOptions, total=False):
    factors: Annotated[
        Mapping[str, Callable[[float, float], float]] | None,
        Option("functions of (loss, weight) that replace factors of WInd", only_in_python=True),
    ]
    psi: Annotated[
        float,
        Option(
            "the FiRe score's tolerance for size; the higher it is, the less an extra rule costs",
            "P",
            1.0,
            _ABOVE_0,
        ),
    ]
    loss: Annotated[Loss | None, Option("the measure of prediction error that the scores use")]


class CoverageOptions(TypedDict, total=False):
    coverage: Annotated[
        Literal["rows", "volume"],
        Option(
            "measure coverage as the share of the rows, or of the domain's volume, that gets an "
            "answer",
            default="rows",
        ),
    ]


class FidelityOptions(TypedDict, total=False):
    predictions: Annotated[
        str | None,
        Option(
            "the column that holds a black-box model's predictions, for the rules to be compared "
            "with or fitted to",
            "COLUMN",
        ),
    ]


class ListingOptions(TypedDict, total=False):
    limit: Annotated[
        int | None, Option("list at most this many findings of each kind", "N", 50, _at_least(1))
    ]


class UseOptions(TypedDict, total=False):
    use: Annotated[
        Sequence[str] | None,
        Option(
            "the columns that new rules may test (default: all but the labels and predictions)",
            "A,B,...",
        ),
    ]


class EditOptions(UseOptions, FidelityOptions, SeedOptions, total=False):
    edits: Annotated[int, Option("make at most this many edits", "N", 5, _at_least(1))]
    lock: Annotated[
        Collection[int | str], Option("do not edit the rules with these numbers", "1,2,...", ())
    ]


class BlackBoxOptions(
    LabelOptions, MissingOptions, FidelityOptions, SeedOptions, UseOptions, total=False
):
    model: Annotated[
        Literal["gb", "rf", "knn", "nb", "mlp"] | Any,
        Option(
            "the black box to imitate: a tree ensemble's file, or a kind to train on the labels "
            "(gb is gradient boosting, the default; rf random forest; knn nearest neighbours; nb "
            "naive Bayes; mlp neural network)"
        ),
    ]
    test_size: Annotated[
        float | None,
        Option(
            "the share of the rows to hold out for testing (default 0.25; in tune 0.2, and as "
            "many again for validation)",
            "SHARE",
            range=_SHARE,
        ),
    ]


class OrderOptions(TypedDict, total=False):
    unordered: Annotated[
        bool,
        Option(
            "write rules that do not overlap, so that their order does not matter", default=False
        ),
    ]


class VoteOptions(WindOptions, total=False):
    vote: Annotated[
        Vote,
        Option(
            "how to choose the outcome; priority takes the first theory that answers, and "
            "weighted weighs each by its WInd score on the data",
            default="majority",
        ),
    ]


class MarkingOptions(SeedOptions, total=False):
    ordered: Annotated[
        bool, Option("require the answers in the same order as the reference's", default=False)
    ]
    duplicates: Annotated[
        bool, Option("require each answer as many times as the reference gives it", default=False)
    ]
    inferences: Annotated[
        int | None,
        Option(
            "stop a goal after this many inferences (default: 100 times what the reference needs, "
            "and at least 10 million)",
            "N",
            range=_ABOVE_0,
        ),
    ]
    folder: Annotated[
        Literal["class", "submission", "files"] | None,
        Option(
            "what a folder holds: a class with a file or subfolder for each student, one "
            "submission, or files that are each graded alone (default: a class, unless its files "
            "are parts of one program)"
        ),
    ]
    show_hidden: Annotated[
        bool, Option("show the details of hidden goals in the feedback", default=False)
    ]


class AdviceOptions(TypedDict, total=False):
    fixed: Annotated[
        Collection[str], Option("features that a why-not suggestion must not change", "A,B,...", ())
    ]
    only_up: Annotated[
        Collection[str],
        Option("features that a why-not suggestion may only increase", "A,B,...", ()),
    ]
    only_down: Annotated[
        Collection[str],
        Option("features that a why-not suggestion may only decrease", "A,B,...", ()),
    ]
    alternatives: Annotated[
        int | None,
        Option(
            "also list up to this many why-not suggestions that each change few features",
            "N",
            range=_at_least(1),
        ),
    ]


# What the public functions take.


class LoadOptions(ReadingOptions, LimitOptions): ...


class SetupOptions(LimitOptions, StoreOptions, WorkerOptions): ...


class AnswerOptions(LoadOptions, ListingOptions): ...


class GradeOptions(BudgetOptions, MarkingOptions): ...


class OpenOptions(LoadOptions, TableOptions): ...


class RowOptions(DomainOptions, EngineOptions, MissingOptions): ...


class JudgingOptions(RowOptions, LabelOptions, ToleranceOptions): ...


class AttachOptions(TableOptions, JudgingOptions): ...


class PredictOptions(TableOptions, RowOptions, LimitOptions): ...


class ExplainOptions(RegionOptions, DomainOptions, LimitOptions): ...


class StudyOptions(LoadOptions, AttachOptions): ...


class FindingOptions(StudyOptions, ListingOptions): ...


class SimplifyOptions(StudyOptions, OrderOptions): ...


class MergeOptions(StudyOptions, VoteOptions): ...


class WhyNotOptions(NotationOptions, LimitOptions, AttachOptions, AdviceOptions):
    """Without the option ``outcome``, since there that names the outcome which is wanted."""


class InstanceOptions(StudyOptions, RegionOptions): ...


class CompareOptions(
    StudyOptions, SimilarityOptions, FoldOptions, ClusterOptions, GroupOptions
): ...


class ScoringOptions(QualityOptions, CoverageOptions, FidelityOptions, CostOptions): ...


class ScoreOptions(
    StudyOptions, ScoringOptions, FoldOptions, ClusterOptions, RiskOptions, GroupOptions
): ...


class ReportOptions(FindingOptions, SimilarityOptions, ScoreOptions): ...


class ReviseOptions(StudyOptions, EditOptions, CostOptions): ...


class DiffOptions(FindingOptions, FidelityOptions, CostOptions, GroupOptions): ...


class ExtractOptions(TableOptions, BlackBoxOptions): ...


class TuneOptions(ExtractOptions, LoadOptions, QualityOptions, ToleranceOptions, CostOptions): ...


class Options(
    ReportOptions,
    TuneOptions,
    SimplifyOptions,
    MergeOptions,
    WhyNotOptions,
    StoreOptions,
    WorkerOptions,
    EditOptions,
    GradeOptions,
):
    """Checked options. Any key gives its value or its default; only those given are listed."""


OPTIONS = {
    name: replace(get_args(hint)[1], name=name, type=get_args(hint)[0])
    for name, hint in Options.__annotations__.items()
}


class _Frozen(Mapping[str, Any]):
    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = dict(given)

    def __getitem__(self, name: str) -> Any:
        return self._given[name] if name in self._given else OPTIONS[name].default

    def __contains__(self, name: object) -> bool:
        return name in self._given

    def __iter__(self) -> Iterator[str]:
        return iter(self._given)

    def __len__(self) -> int:
        return len(self._given)


DEFAULTS = cast(Options, _Frozen({}))


def members(*groups: Any) -> list[Option]:
    """The options of some groups. A name stands for a group of one."""
    names = (n for g in groups for n in ([g] if isinstance(g, str) else g.__annotations__))
    return [OPTIONS[name] for name in dict.fromkeys(names)]


def checked(given: Mapping[str, Any], group: Any = Options, over: Options = DEFAULTS) -> Options:
    """Keywords from outside, which must be of the group, laid over some earlier options."""
    for name in given:
        if name not in group.__annotations__:
            hint = suggestion(name, group.__annotations__)
            raise TypeError(f"unexpected keyword argument {name!r}.{hint}")
    given = {name: OPTIONS[name].checked(value) for name, value in given.items()}
    options = _Frozen({**over, **given})
    for option in members(*given):
        if option.needs and options[option.needs] is None and given[option.name] != option.default:
            raise OptionError(f"{faces.option(option.name)} needs {faces.option(option.needs)}.")
    return cast(Options, options)


def only(options: Mapping[str, Any], *groups: Any) -> Any:
    """Those of some groups that were given, as keywords."""
    return {each.name: options[each.name] for each in members(*groups) if each.name in options}
