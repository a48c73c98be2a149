"""Check your answers to a lesson, by what they mean rather than how they are written."""

import argparse
import math
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import kbengine

FOLDERS = {path.name[0]: path for path in sorted(Path(__file__).parent.glob("[1-6]-*"))}
AGENTS = ("north", "south", "east", "west")
RIVALS = ("short", "long", "cautious")
TOLERANCE = 0.001  # so that three decimal places are enough


class Wrong(Exception):
    """What is wrong with an answer, in words that do not give it away."""


@dataclass(frozen=True)
class Attempt:
    """A student's file, its lesson's folder, and an engine for their goals."""

    file: Path
    folder: Path
    engine: kbengine.Engine

    def rules(self, predicate: str) -> kbengine.KnowledgeBase:
        return kbengine.load(self.file, predicate=predicate)

    def given(self, name: str) -> Path:
        return self.folder / f"{name}.pl"

    def number(self, fact: str) -> float:
        """The value of the arithmetic that stands at `_X` in one of the student's facts."""
        shown = fact.replace("_X", "...")
        try:
            found = self.engine.query(f"{fact}, Value is float(_X)", limit=2).solutions
        except kbengine.KBEngineError:
            raise Wrong(f"Write {shown} with a number or arithmetic at the dots.") from None
        if len(found) != 1:
            raise Wrong(f"Give exactly one fact {shown}.")
        return float(str(found[0]["Value"]))

    def score(self, rules: Path | kbengine.KnowledgeBase, wind: Sequence[float]) -> kbengine.Score:
        return kbengine.score(rules, self.folder / "data.csv", target="water", wind=tuple(wind))

    def compare(self, first: Path | kbengine.KnowledgeBase, second: Path) -> kbengine.Comparison:
        return kbengine.compare(first, second, self.folder / "data.csv", target="water")


def place(instance: Mapping[str, object]) -> str:
    values = (f"{name} = {'?' if value is None else value}" for name, value in instance.items())
    return ", ".join(values) or "any instance"


def require_same(mine: kbengine.KnowledgeBase, wanted: kbengine.KnowledgeBase, hint: str) -> None:
    found = kbengine.diff(mine, wanted)
    if found.equivalent:
        return
    if found.witness is None:
        raise Wrong("These rules cannot be proved right. Compare each feature with a number.")
    known = {name.lower() for name in wanted.features}
    if any(name.lower() not in known for name in found.witness):
        raise Wrong(f"Features go by name, so call them {' and '.join(wanted.features)}.")
    outcome = mine.explain(found.witness).outcome
    says = "abstain" if outcome is None else f"say {outcome}"
    raise Wrong(f"At {place(found.witness)} your rules {says}, and should not. {hint}")


def require_close(mine: float, wanted: object, what: str, hint: str) -> None:
    if not math.isclose(mine, float(str(wanted)), abs_tol=TOLERANCE):
        raise Wrong(f"{what} is not {mine:.4g}. {hint}")


def same_rules(predicate: str, hint: str, attempt: Attempt) -> None:
    wanted = kbengine.load(attempt.given("solution"), predicate=predicate)
    require_same(attempt.rules(predicate), wanted, hint)


def safe_door(attempt: Attempt) -> None:
    same_rules("door/2", "Keep the answers for every wind that is known.", attempt)
    if attempt.rules("door/2").explain({"Wind": None}).outcome != "shut":
        raise Wrong("At Wind = ? the door is not shut. What does a test on a missing value give?")


def rule_volume(fact: str, rule: int, hint: str, attempt: Attempt) -> None:
    mine = attempt.number(fact)
    attempt.engine.load(attempt.given("mist"))
    found = attempt.engine.query("kb_rule(mist, N, _, _Region), volume(_Region, V)", {"N": rule})
    require_close(mine, found.solutions[0]["V"], "The volume", hint)


def quarter_box(attempt: Attempt) -> None:
    mine = attempt.rules("shade/3")
    if mine.size != 1:
        raise Wrong(f"Use one rule. You have {mine.size}.")
    volume = kbengine.check(mine, domain=attempt.given("domain")).volume_coverage
    if volume is None:
        raise Wrong("Your rule cannot be measured. Compare Heat and Dry with numbers.")
    if abs(volume - 0.25) > TOLERANCE:
        raise Wrong(f"Your box has volume {volume:.4g}. Multiply its shares of the two axes.")
    for value, inside in ((5, True), (9, False)):
        point = {"Heat": value, "Dry": value}
        if (mine.explain(point).outcome is not None) != inside:
            raise Wrong(f"Your box {'misses' if inside else 'holds'} {place(point)}. Move it.")


def metric(name: str, first: str, second: str, attempt: Attempt) -> None:
    found = attempt.compare(attempt.given(first), attempt.given(second))
    whole = "A ∪ B" if name == "overlapping" else f"the region of {first}.pl"
    for kind, hint in (
        ("perfect", f"Divide volumes by {whole}, and average over the rows that both get right."),
        ("sensitive", f"Divide by the rows in {whole}, counting only those that both get right."),
    ):
        mine = attempt.number(f"{name}({kind}, _X)")
        require_close(mine, getattr(found, f"{kind}_{name}"), f"The {kind} {name}", hint)


def finer_theory(attempt: Attempt) -> None:
    mine, reference = attempt.rules("water/3"), attempt.given("reference")
    require_same(mine, kbengine.load(reference), "Every answer must stay as in reference.pl.")
    if math.isclose(attempt.compare(mine, reference).perfect_overlapping or 0, 1):
        raise Wrong("The perfect overlapping is still 1. Must one outcome have only one rule?")


def cautious_wind(attempt: Attempt) -> None:
    mine = attempt.number("cautious_wind(_X)")
    wanted = attempt.score(attempt.given("cautious"), (1, 1, 1)).wind
    require_close(mine, wanted, "The WInd", "Take p over the answered rows, and c over all rows.")


def unbeaten(attempt: Attempt, mine: kbengine.Score, wind: Sequence[float]) -> list[str]:
    """The lesson's theories that score as well as this, or better."""
    scores = {name: attempt.score(attempt.given(name), wind).wind or 0 for name in RIVALS}
    return [name for name, theirs in scores.items() if theirs >= (mine.wind or 0)]


def winning_weights(attempt: Attempt) -> None:
    facts = ("weights(_X, _, _)", "weights(_, _X, _)", "weights(_, _, _X)")
    wind = [attempt.number(fact) for fact in facts]
    # Its score is not shown, since that is the answer to the first exercise.
    for name in unbeaten(attempt, attempt.score(attempt.given("cautious"), wind), wind):
        if name != "cautious":
            raise Wrong(f"cautious.pl does not beat {name}.pl. On which factor is it behind?")


def winning_theory(attempt: Attempt) -> None:
    mine = attempt.score(attempt.rules("water/3"), (1, 1, 1))
    if mine.wind is None:
        raise Wrong("Your rules answer no row, so they have no score.")
    if ahead := unbeaten(attempt, mine, (1, 1, 1)):
        factors = ", ".join(f"{name} {value:.3f}" for name, value in mine.wind_factors.items())
        raise Wrong(f"You do not beat {ahead[0]}.pl. Which factor costs you most: {factors}?")


def chosen_peers(engine: kbengine.Engine, policy: Path, name: str) -> dict[str, set[str]]:
    engine.consult(policy)
    answers = {me: engine.query(f"{name}(Me, Peer)", {"Me": me}).solutions for me in AGENTS}
    if not all(isinstance(one.get("Peer"), str) for some in answers.values() for one in some):
        raise Wrong("Peer does not become an agent's name. Which goal should give it a value?")
    return {me: {str(one["Peer"]) for one in some} for me, some in answers.items()}


def same_policy(name: str, hint: str, attempt: Attempt) -> None:
    wanted = chosen_peers(attempt.engine, attempt.given("solution"), name)
    mine = chosen_peers(attempt.engine, attempt.file, name)
    for me in AGENTS:
        for peer in sorted(mine[me] ^ wanted[me]):
            fault = "finds {}, and should not" if peer in mine[me] else "misses {}"
            raise Wrong(f"{name}({me}, Peer) {fault.format(peer)}. {hint}")


EXERCISES: dict[str, Sequence[Callable[[Attempt], None]]] = {
    "1": (
        partial(same_rules, "water/2", "Look at the limit, and whether it is itself included."),
        partial(same_rules, "vent/3", "Both tests must hold, and 'at least' includes the limit."),
        partial(same_rules, "alarm/2", "Cover both extremes and the middle, limits included."),
    ),
    "2": (
        partial(same_rules, "heater/2", "Which clause does Prolog reach first there?"),
        partial(same_rules, "fan/2", "What stops Prolog from trying the later clauses?"),
        safe_door,
    ),
    "3": (
        partial(rule_volume, "heavy_volume(_X)", 1, "What share of each axis does the box take?"),
        partial(rule_volume, "light_volume(_X)", 2, "Does an earlier rule take part of the box?"),
        quarter_box,
    ),
    "4": (
        partial(metric, "overlapping", "early", "reference"),
        partial(metric, "fragmentation", "reference", "early"),
        finer_theory,
    ),
    "5": (cautious_wind, winning_weights, winning_theory),
    "6": (
        partial(same_policy, "ally", "Look at their agreement, and at who counts as another."),
        partial(same_policy, "better", "Compare the two WInd scores. A tie is not better."),
        partial(same_policy, "may_adopt", "Is it better? And whose right rows must be retained?"),
    ),
}


def judge(lesson: str, attempt: Attempt) -> bool:
    """Print a verdict on each exercise, and say whether all are right."""
    if lesson == "6":
        for name in AGENTS:
            attempt.engine.load(attempt.given(name))
        attempt.engine.attach(attempt.folder / "data.csv", target="water")
    attempt.engine.consult(attempt.file)
    right = 0
    for number, exercise in enumerate(EXERCISES[lesson], 1):
        try:
            exercise(attempt)
        except kbengine.SetupError:
            raise
        except (Wrong, kbengine.KBEngineError) as error:
            print(f"Exercise {number}: not yet. {error}")
        else:
            print(f"Exercise {number}: right.")
            right += 1
    print(f"{right} of {len(EXERCISES[lesson])} right.")
    return right == len(EXERCISES[lesson])


def lesson_number(text: str) -> str:
    """Accept a lesson's folder as well as its number."""
    return next((key for key, path in FOLDERS.items() if path.name == Path(text).name), text)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lesson", type=lesson_number, choices=EXERCISES, help="number or folder")
    parser.add_argument("file", type=Path, nargs="?", help="default: the lesson's exercises.pl")
    options = parser.parse_args(arguments)
    folder = FOLDERS[options.lesson]
    file = options.file or folder / "exercises.pl"
    if not file.is_file():
        parser.error(f"there is no file {file}")
    try:
        with kbengine.Engine() as engine:
            return 0 if judge(options.lesson, Attempt(file, folder, engine)) else 1
    except kbengine.KBEngineError as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, kbengine.SetupError) else 1


if __name__ == "__main__":
    warnings.formatwarning = lambda message, *_, **__: f"Note: {message}\n"
    sys.exit(main())
