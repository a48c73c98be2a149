"""Every claim about random programs that go beyond boxes, against plain SWI-Prolog on their text.

Each test also counts the claims that it has seen, so that "unknown" everywhere would not pass.
"""

import warnings
from collections import Counter
from contextlib import suppress

import pytest
from programs import FEATURES, WORDS, ZONES, in_plain_prolog, mutated, random_program
from synthetic import seeded

from kbengine import (
    DataError,
    KBEngineWarning,
    RulesError,
    budgets,
    check,
    diff,
    dumps,
    loads,
    merge,
    score,
    simplify,
    why_not,
)

KINDS = ["structure", "assert", "text", "arithmetic", "formula"]
SEEDS = range(80)


class Case:
    """A program and its mutant, what kbengine says of them, and then what Prolog does."""

    def __init__(self, seed):
        rng, self.seed, self.kind = seeded(seed), seed, KINDS[seed % len(KINDS)]
        self.program = program = random_program(rng, self.kind)
        mutant, self.rows = mutated(rng, program), program.rows()
        self.texts = {"first": program.text(), "second": mutant.text()}
        first, second = (
            loads(text, predicate="decide/4", features=FEATURES) for text in self.texts.values()
        )
        self.check, self.diff = check(first, limit=None), diff(first, second, limit=None)
        facts = "".join(f":- assertz({fact}).\n" for fact in self.diff.facts or ())
        self.sides = [f"{name}, given facts" if facts else name for name in self.texts]
        self.texts |= zip(self.sides, [text + facts for text in self.texts.values()], strict=True)
        self.texts["numbered"] = program.text(numbered=True)
        self.texts |= {rule: program.without(rule).text() for rule in self.check.redundant_rules}
        self.features = {}
        self._rewrite("simplify", lambda: simplify(first, unordered=seed % 2 == 0))
        for vote in ("priority", "unanimity"):
            self._rewrite(vote, lambda vote=vote: merge([first, second], vote=vote))
        self.table = [row for row in self.rows if row["zone"] in ZONES]
        try:
            first.fires(self.table)
        except DataError:  # the rules take the zone as a list
            self.table = [row for row in self.rows if row["zone"].startswith("[")]
        self.start, self.fixed = rng.choice(self.table), rng.sample(FEATURES, rng.randint(1, 2))
        wanted = {rule.outcome for rule in first.rules} - {None}
        self.why_nots = [why_not(first, self.start, w, fixed=self.fixed) for w in sorted(wanted)]
        labels = [1, 2.5, 4] if self.kind == "formula" else WORDS
        self.labels = rng.choices(labels, k=len(self.table))
        labelled = [row | {"y": label} for row, label in zip(self.table, self.labels, strict=True)]
        engines = ["auto", "prolog", *["numpy"] * ("simplify" in self.texts)]
        self.scores = [score(first, labelled, target="y", engine=each) for each in engines]
        areas = (*self.check.gaps, *self.check.conflicts, *self.diff.regions)
        changes = (self.start | (each.changes or {}) for each in self.why_nots)
        witnesses = [*(area.witness for area in areas), self.diff.witness or {}, *changes]
        self.points = self.rows + [self.completed(witness) for witness in witnesses]
        self.answers = {}

    def __repr__(self):
        return f"Case({self.seed})"

    def _rewrite(self, name, job):
        with suppress(RulesError):
            written = job()
            self.texts[name], self.features[name] = dumps(written, "prolog"), written.features

    def completed(self, witness):
        return self.rows[0] | {name.lower(): value for name, value in witness.items()}

    def job(self, name):
        features = [feature.lower() for feature in self.features.get(name, FEATURES)]
        return self.texts[name], [[row[f] for f in features] for row in self.points]

    def keep(self, name, answers):
        keys = (tuple(row.values()) for row in self.points)
        self.answers[name] = dict(zip(keys, answers, strict=True))

    def answer(self, name, row):
        said = self.answers[name][tuple(self.completed(row).values())]
        return None if said == "none" else said if said in WORDS else float(said)

    def all_answers(self, name):
        return [self.answer(name, row) for row in self.rows]

    def fired(self, row):
        said = self.answers["numbered"][tuple(self.completed(row).values())]
        return 0 if said == "none" else int(said.partition("-")[0])

    def volume(self, holds):
        """None if the zone has no domain."""
        wide = [holds(row) for row in self.rows if row["heat"] % 1]
        return pytest.approx(sum(wide) / len(wide)) if self.program.declares_zone else None


@pytest.fixture(scope="module")
def cases(back_end, share, tmp_path_factory):
    with budgets.using(points_in_prolog=400), warnings.catch_warnings():
        warnings.simplefilter("ignore", KBEngineWarning)
        # A false claim that Prolog catches in time is still a fault of the translation.
        warnings.filterwarnings("error", ".*rules and Prolog disagree")
        found = [*map(Case, SEEDS[: int(share * len(SEEDS))])]
    asked = [(case, name) for case in found for name in case.texts]
    said = in_plain_prolog([case.job(name) for case, name in asked], tmp_path_factory.mktemp("pl"))
    for (case, name), answers in zip(asked, said, strict=True):
        case.keep(name, answers)
    return found


def where(cases, claims, kinds=KINDS):
    """The cases that make a claim. In the whole run, some program of each kind must."""
    chosen = [case for case in cases if claims(case)]
    seen = Counter(case.kind for case in chosen)
    assert set(kinds) <= set(seen) or len(cases) < len(SEEDS), seen
    return chosen


@pytest.mark.sampled(2)
def test_equivalent(cases):
    for case in where(cases, lambda case: case.diff.equivalent):
        assert case.all_answers("first") == case.all_answers("second"), case


def test_not_equivalent(cases):
    for case in where(cases, lambda case: case.diff.equivalent is False):
        for witness in (case.diff.witness, *(region.witness for region in case.diff.regions)):
            assert len({case.answer(side, witness) for side in case.sides}) == 2, case


def test_an_exact_disagreement(cases):
    for case in where(cases, lambda case: case.diff.exact and case.diff.regions, ["formula"]):

        def differ(row, case=case):
            return case.answer("first", row) != case.answer("second", row)

        for row in filter(differ, case.table):
            assert any(row in each.region for each in case.diff.regions), case
        if case.diff.disagreement_volume is not None and case.program.declares_zone:
            assert case.diff.disagreement_volume == case.volume(differ), case


def test_dead(cases):
    for case in where(cases, lambda case: case.check.dead_rules):
        assert set(map(case.fired, case.rows)).isdisjoint(case.check.dead_rules), case


def test_what_is_neither_dead_nor_unknown_fires(cases):
    for case in where(cases, lambda case: case.check.unknown_rules or case.kind == "formula"):
        named = {*case.check.dead_rules, *case.check.unknown_rules, *map(case.fired, case.rows)}
        assert named >= set(range(1, len(case.program.clauses) + 1)), case


def test_redundant(cases):
    for case in where(cases, lambda case: case.check.redundant_rules, ["formula"]):
        for rule in case.check.redundant_rules:
            assert case.all_answers(rule) == case.all_answers("first"), case


def test_no_gap(cases):
    def claims(case):
        return not case.check.gaps and not any("other gaps" in note for note in case.check.notes)

    for case in where(cases, claims):
        assert None not in case.all_answers("first"), case


def test_gaps(cases):
    for case in where(cases, lambda case: case.check.gaps):
        for gap in case.check.gaps:
            inside = [gap.witness, *(row for row in case.table if row in (gap.region or ()))]
            assert {case.answer("first", row) for row in inside} == {None}, case


def test_conflicts(cases):
    for case in where(cases, lambda case: case.check.conflicts):
        for conflict in case.check.conflicts:
            assert case.fired(conflict.witness) == conflict.rules[0], case


def test_an_exact_check(cases):
    for case in where(cases, lambda case: case.check.exact, ["formula"]):
        for row in case.table:
            assert any(row in gap.region for gap in case.check.gaps) != bool(case.fired(row)), case
        if case.program.declares_zone:
            coverage = case.volume(lambda row, case=case: case.fired(row) > 0)
            assert case.check.volume_coverage == coverage, case


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("simplify", lambda first, second: first),
        ("priority", lambda first, second: second if first is None else first),
        ("unanimity", lambda first, second: first if first == second else None),
    ],
)
def test_rewritten_rules(cases, name, expected):
    for case in where(cases, lambda case: name in case.texts, ["formula"]):
        for row in (row for row in case.rows if row["zone"].isalpha()):
            votes = case.answer("first", row), case.answer("second", row)
            assert case.answer(name, row) == expected(*votes), case
    where(cases, lambda case: name not in case.texts, KINDS[:-1])


def test_no_change_gives_it(cases):
    def hopeless(case):
        return [each.wanted for each in case.why_nots if each.exact and each.changes is None]

    for case in where(cases, hopeless):
        allowed = (r for r in case.rows if all(r[name] == case.start[name] for name in case.fixed))
        assert {case.answer("first", row) for row in allowed}.isdisjoint(hopeless(case)), case


def test_a_change_gives_it(cases):
    for case in where(cases, lambda case: any(each.changes for each in case.why_nots)):
        for each in case.why_nots:
            assert each.outcome == case.answer("first", case.start), case
            if each.changes:
                assert case.answer("first", case.start | each.changes) == each.wanted, case


def test_scores_are_the_same_on_every_engine(cases):
    where(cases, lambda case: len(case.scores) == 3, ["formula"])
    for case in cases:
        answers = [case.answer("first", row) for row in case.table]
        first, *others = case.scores
        assert first.coverage == pytest.approx(1 - answers.count(None) / len(answers)), case
        for other in others:
            for name in ("accuracy", "predictive_loss", "coverage", "volume_coverage", "wind"):
                assert getattr(other, name) == pytest.approx(getattr(first, name)), (name, case)
        right = [a == label for a, label in zip(answers, case.labels, strict=True) if a is not None]
        if case.kind != "formula" and right:
            assert first.accuracy == pytest.approx(sum(right) / len(right)), case
