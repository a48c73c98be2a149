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
        str | None, Option("the rules' notation, if it is not to be detected", "NAME")
    ]
    classes: Annotated[
        Sequence[str] | None,
        Option(
            "outcomes of a match and of none, if not printed; for a booster, also 0=A,1=B,...",
            "YES,NO",
        ),
    ]
    ends: Annotated[
        Ends | None,
        Option("which ends `X in [a, b]` includes (default: upper in Prolog, both in plain text)"),
    ]
    predicate: Annotated[
        str | None, Option("the decision predicate, where there is a doubt", "NAME/ARITY")
    ]
    features: Annotated[
        Sequence[str] | None, Option("name the features, in the order of the arguments", "A,B,...")
    ]
    otherwise: Annotated[str | int | float | None, Option("add a default rule", "OUTCOME")]
    threshold: Annotated[
        float | None,
        Option("a model gives its second class from this probability up", "P", range=_SHARE),
    ]


class ReadingOptions(NotationOptions, total=False):
    outcome: Annotated[
        str | int | None,
        Option(
            "in Prolog, the number of its argument; in a decision table, the output; for a model, "
            "probability",
            "NAME|N",
        ),
    ]


class BudgetOptions(TypedDict, total=False):
    time_limit: Annotated[
        float, Option("for one solution or row; if given, for a proof", "SECONDS", 10.0, _SECONDS)
    ]
    memory_limit: Annotated[int, Option("for Prolog", "MB", 1024, _ABOVE_0)]


class LimitOptions(BudgetOptions, total=False):
    trust: Annotated[bool, Option("lift the sandbox, for your own files", default=False)]


class WorkerOptions(TypedDict, total=False):
    workers: Annotated[int, Option("goals that may run at once; others wait", "N", 16, _ABOVE_0)]


class StoreOptions(TypedDict, total=False):
    store: Annotated[
        str | os.PathLike[str] | None,
        Option("keep the knowledge bases and their changes in this SQLite file", "FILE"),
    ]


class TableOptions(TypedDict, total=False):
    columns: Annotated[
        Sequence[str] | None, Option("name the columns of a table with no header", "A,B,...")
    ]
    separator: Annotated[
        str | None, Option("between the table's cells, if it is not to be detected", "CHARACTER")
    ]
    decimal: Annotated[
        Literal[".", ","] | None, Option("the table's decimal mark, where that is ambiguous")
    ]
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        Option("how the table's dates begin, where that is ambiguous"),
    ]
    encoding: Annotated[
        str | None, Option("the table's text encoding, if it is not to be detected", "NAME")
    ]
    sheet: Annotated[str | None, Option("which sheet of a workbook", "NAME")]


class DomainOptions(TypedDict, total=False):
    domain: Annotated[
        Domain | None,
        Option(
            "feature/2 facts that declare what features can hold; `data` declares the ranges, "
            "categories and whole numbers of the rows",
            "FILE",
        ),
    ]


class EngineOptions(TypedDict, total=False):
    engine: Annotated[EngineName, Option("what finds the rule that fires", default="auto")]


class MissingOptions(TypedDict, total=False):
    missing: Annotated[
        Literal["keep", "drop"],
        Option("keep or drop rows that lack a tested feature", default="keep"),
    ]


class LabelOptions(TypedDict, total=False):
    target: Annotated[str | None, Option("the column of labels", "COLUMN")]
    labels: Annotated[
        Mapping[Any, Any] | None, Option("rename labels to match the outcomes", "OLD=NEW,...")
    ]
    task: Annotated[TaskName | None, Option("what numeric outcomes are")]


class CostOptions(TypedDict, total=False):
    cost: Annotated[
        Mapping[Any, float] | None,
        Option("what missing a row of a class costs; others cost 1", "LABEL=N,...", None, _COSTS),
    ]


class RiskOptions(TypedDict, total=False):
    positive: Annotated[
        str | int | float | None,
        Option("the label of an event: adds bands, cut-offs, AUC and calibration", "LABEL"),
    ]
    bands: Annotated[
        Sequence[str | float] | None,
        Option(
            "named bands from the lowest risk, or the cut-offs of a score",
            "A,B,...",
            needs="positive",
        ),
    ]


class GroupOptions(TypedDict, total=False):
    by: Annotated[
        str | None, Option("also give the figures of each group, and test the difference", "COLUMN")
    ]


class ToleranceOptions(TypedDict, total=False):
    tolerance: Annotated[
        float | None, Option("numeric outcomes this close are equal", "X", range=_FROM_0)
    ]


class SeedOptions(TypedDict, total=False):
    seed: Annotated[int, Option("for all that is random", "N", 0, _at_least(0))]


class FoldOptions(SeedOptions, total=False):
    folds: Annotated[
        int | None,
        Option("also give each figure's mean and deviation over K folds", "K", range=_at_least(2)),
    ]
    repeats: Annotated[
        int, Option("how many times to deal the folds", "N", 1, _at_least(1), needs="folds")
    ]


class ClusterOptions(TypedDict, total=False):
    scheduler: Annotated[str | None, Option("count Parquet files on this Dask cluster", "ADDRESS")]


class RegionOptions(TypedDict, total=False):
    region: Annotated[RegionMode, Option("which region explains", default="sound")]


class SimilarityOptions(RegionOptions, total=False):
    subset: Annotated[Subset | None, Option("the rows to average over")]
    count: Annotated[Count, Option("the rows that count as in a region", default="subset")]


class WindOptions(TypedDict, total=False):
    wind: Annotated[
        Sequence[float | str],
        Option(
            "WInd's weights for accuracy, size and coverage: numbers, or none, slight, medium, "
            "high, very-high",
            "A,B,G",
            (1, 1, 1),
        ),
    ]
    readability: Annotated[Readability, Option("what the scores count as size", default="rules")]


class QualityOptions(WindOptions, total=False):
    factors: Annotated[
        Mapping[str, Callable[[float, float], float]] | None,
        Option("functions of (loss, weight) that replace factors of WInd", only_in_python=True),
    ]
    psi: Annotated[float, Option("FiRe's tolerance for size", "P", 1.0, _ABOVE_0)]
    loss: Annotated[Loss | None, Option("the predictive loss")]


class CoverageOptions(TypedDict, total=False):
    coverage: Annotated[
        Literal["rows", "volume"], Option("what the scores take as coverage", default="rows")
    ]


class FidelityOptions(TypedDict, total=False):
    predictions: Annotated[
        str | None, Option("a black box's predictions, to measure fidelity to", "COLUMN")
    ]


class ListingOptions(TypedDict, total=False):
    limit: Annotated[int | None, Option("list at most N findings", "N", 50, _at_least(1))]


class UseOptions(TypedDict, total=False):
    use: Annotated[
        Sequence[str] | None,
        Option("the columns that new rules may test (default: all others)", "A,B,..."),
    ]


class EditOptions(UseOptions, FidelityOptions, SeedOptions, total=False):
    edits: Annotated[int, Option("make at most N edits", "N", 5, _at_least(1))]
    lock: Annotated[Collection[int | str], Option("leave these rules as they are", "1,2,...", ())]


class BlackBoxOptions(
    LabelOptions, MissingOptions, FidelityOptions, SeedOptions, UseOptions, total=False
):
    model: Annotated[
        Literal["gb", "rf", "knn", "nb", "mlp"] | Any,
        Option("the black box to train (default gb), or the file of a tree ensemble"),
    ]
    test_size: Annotated[
        float | None, Option("the share of rows in each held-out part", "SHARE", range=_SHARE)
    ]


class OrderOptions(TypedDict, total=False):
    unordered: Annotated[
        bool, Option("instead give disjoint rules, which hold in any order", default=False)
    ]


class VoteOptions(WindOptions, total=False):
    vote: Annotated[
        Vote, Option("weighted weighs each theory by its WInd on the data", default="majority")
    ]


class MarkingOptions(SeedOptions, total=False):
    ordered: Annotated[bool, Option("answers must come in the reference's order", default=False)]
    duplicates: Annotated[
        bool, Option("each answer must come as often as in the reference", default=False)
    ]
    inferences: Annotated[
        int | None,
        Option(
            "for one goal (default: 100 times the reference's, 10 million at least)",
            "N",
            range=_ABOVE_0,
        ),
    ]
    folder: Annotated[
        Literal["class", "submission"] | None,
        Option("whether a folder holds a class or one student's work (default: see the files)"),
    ]
    show_hidden: Annotated[bool, Option("report on hidden goals in full", default=False)]


class AdviceOptions(TypedDict, total=False):
    fixed: Annotated[Collection[str], Option("features that why-not may not change", "A,B,...", ())]
    only_up: Annotated[
        Collection[str], Option("features that why-not may only raise", "A,B,...", ())
    ]
    only_down: Annotated[
        Collection[str], Option("features that why-not may only lower", "A,B,...", ())
    ]
    alternatives: Annotated[
        int | None,
        Option("have why-not also list up to N changes of few features", "N", range=_at_least(1)),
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
