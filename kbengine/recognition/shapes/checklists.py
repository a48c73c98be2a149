"""A consultation about one case, ``fault(starter) :- noticed(no_crank)``, as lookups by id.

Its only argument is the outcome. What it knows of the case is asserted, or asked of the user.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbengine.errors import RulesError
from kbengine.program import flow, goals
from kbengine.program.names import CASE, VALUE, Fact, Feature
from kbengine.program.program import Clause, Program
from kbengine.recognition import printing
from kbengine.recognition.shape import Named, candidates
from kbengine.recognition.shapes import dialogues, sign_tables
from kbengine.recognition.shapes.lookups import Lookups
from kbengine.syntax.terms import (
    Compound,
    Indicator,
    Term,
    Var,
    arguments,
    indicator,
    is_a,
    make,
    variables,
    with_arguments,
)
from kbengine.syntax.writer import write_term


class Consultation(NamedTuple):
    program: Program
    consultation: Indicator
    decision: Indicator
    """The same predicate, with the case as one more argument."""
    features: Mapping[Indicator, Feature]
    depends_on_columns: bool


def recast(
    program: Program, predicate: str, named: Named, play: dialogues.Play | None
) -> Consultation | None:
    """None unless exactly one of the predicates that may decide is such a consultation."""
    program = sign_tables.unrolled(program)
    if not any(_gives_its_argument(program, each) for each in program.predicates):
        return None
    roots, asking = candidates(program, predicate), dialogues.asking(program)
    found = [_Checklist(program, r, asking, play) for r in roots if _gives_its_argument(program, r)]
    found = [each for each in found if each.findings or each.other_reads or each.derived]
    others = {*roots} - {each.root for each in found} - asking - printing.speakers(program)
    return found[0].recast(named) if len(found) == 1 and not others else None


def _gives_its_argument(program: Program, root: Indicator) -> bool:
    def gives(clause: Clause) -> bool:
        [outcome] = arguments(clause.head)
        if not isinstance(outcome, Var):
            return not variables(outcome)
        uses = [g for g in clause.calls if flow.mentions(g, outcome) and not goals.is_print(g)]
        is_set = all(is_a(goal, "=", 2) and variables(goal) == [outcome] for goal in uses)
        return is_set and (bool(uses) or goals.fails(goals.conjuncts(clause.body)))

    return (
        root.arity == 1 and not program.is_table(root) and all(map(gives, program.predicates[root]))
    )


class _Checklist:
    def __init__(
        self, program: Program, root: Indicator, asking: set[Indicator], play: dialogues.Play | None
    ) -> None:
        self._program, self.root, self._asking = program, root, asking
        reached = {root, *flow.reachable(program, program.predicates[root])}
        clauses = [clause for clause in program.clauses if clause.predicate in reached]
        self._memory = frozenset(flow.changed(program, (clause.body for clause in clauses)))
        calls = dict.fromkeys(goal for clause in clauses for goal in clause.calls)
        self._dialogue = dialogues.Dialogue(program, play, [*filter(self._may_ask, calls)])
        self._questions = self._dialogue.questions
        self.findings: dict[Term, int] = {}
        """The goals that say something of the case, with their lines."""
        self._rules, pending = {root}, [root]
        while pending:
            for clause in program.predicates[pending.pop()]:
                for goal in clause.calls:
                    if goal in self.findings or self._is_finding(goal):
                        self.findings.setdefault(goal, goals.line_of(goal) or clause.line)
                    elif (called := indicator(goal)) and called in program.predicates:
                        pending += {called} - self._rules
                        self._rules.add(called)

    @property
    def other_reads(self) -> list[Clause]:
        """The rules that read a reply in a way that no finding stands for."""
        rules = (clause for clause in self._program.clauses if clause.predicate in self._rules)
        return [clause for clause in rules if any(map(dialogues.is_read, clause.calls))]

    @property
    def derived(self) -> list[Clause]:
        """The rules of a dynamic predicate with arguments, whose facts may be findings too."""
        told = (self._rules & self._program.dynamic) - self._memory - {self.root}
        return [c for c in self._program.clauses if c.predicate in told and c.predicate.arity]

    def _may_ask(self, goal: Term) -> bool:
        is_asking = indicator(goal) in self._asking
        is_plain = not variables(goal) or (dialogues.is_open(goal) and _attribute_of(goal))
        return is_asking and bool(is_plain) and not self._only_passes_on(goal)

    def _is_finding(self, goal: Term) -> bool:
        program, called = self._program, indicator(goal)
        if called in self._asking:
            return goal in self._questions
        if called is None or called in self._memory:
            return False
        is_sample = not variables(goal) or called in program.dynamic
        return flow.is_undefined(program, goal) or (program.is_table(called) and is_sample)

    def _only_passes_on(self, goal: Term) -> bool:
        """``mammal :- verify(has_hair)`` is a rule, though it too puts just one question."""
        clauses = self._program.predicates[indicator(goal) or self.root]
        calls = [call for clause in clauses for call in clause.calls]
        asks = [call for call in calls if indicator(call) in self._asking]
        is_worded = all(" " in write_term(arguments(call)) for call in asks)
        return bool(asks) and not any(map(variables, asks)) and not (is_worded and len(asks) == 1)

    def recast(self, named: Named) -> Consultation:
        program, lookups = self._program, Lookups(self._program)
        self._refuse_what_no_column_holds()
        told = {indicator(goal) for goal in self.findings if goal not in self._questions}
        with_values = {p for p in told if p and self._has_values(p, named)}
        attributes = self._attributes(named)
        valued: dict[Term, str] = {}
        for attribute, alike in attributes.items():
            valued |= dict.fromkeys(alike, lookups.add(self._attribute(attribute, alike)))
        others = [g for g in self.findings if g not in valued and indicator(g) not in with_values]
        flags = self._flags(lookups, others)
        self._refuse_answers_that_sway_others(attributes.values(), flags)
        users = {c.predicate for c in program.clauses if self.findings.keys() & c.calls}
        rules = flow.with_callers(program, users & self._rules) & self._rules
        names = {p: lookups.free(p.name, p.arity + 1) for p in {*rules, *with_values} if p}

        def about(case: Term, goal: Term) -> Term:
            if goal in valued:
                return make(valued[goal], case, arguments(goal)[-1], line=goals.line_of(goal))
            if goal in flags:
                flag = make(flags[goal], case, line=goals.line_of(goal))
                asked = self._questions.get(goal)
                return flag if asked is None or asked.holds_on_yes else goals.negation(flag)
            if (called := indicator(goal)) in names:
                return make(names[called], case, *arguments(goal), line=goals.line_of(goal))
            return goal

        def recast(clause: Clause) -> Clause:
            if clause.predicate in told:
                return replace(clause, head=about("sample", clause.head))
            if clause.predicate not in rules:
                return clause
            body = goals.map_goals(clause.body, lambda goal: about(CASE, goal))
            return replace(clause, head=about(CASE, clause.head), body=body)

        dialogue = self._asking - rules
        clauses = [recast(clause) for clause in program.clauses if clause.predicate not in dialogue]
        decision = Indicator(names[self.root], 2)
        has_attributes = any(map(_attribute_of, self._questions))
        may_have_values = has_attributes or any(p and p.arity == 1 for p in told)
        features = lookups.features | {
            Indicator(names[p], p.arity + 1): self._valued(p, names[p]) for p in with_values
        }
        recast_program = replace(program, clauses=clauses)
        return Consultation(recast_program, self.root, decision, features, may_have_values)

    def _attributes(self, named: Named) -> dict[str, list[Term]]:
        """The questions about each attribute that has one value, and so is one column.

        It has if the data say so, if the reply is the value, or if one yes rules out the others.
        """
        found: dict[str, list[Term]] = {}
        for goal in self.findings:
            if goal in self._questions and (attribute := _attribute_of(goal)):
                found.setdefault(attribute, []).append(goal)

        def is_single(name: str) -> bool:
            questions = [self._questions[goal] for goal in found[name]]
            if all(each.holds_on_yes for each in questions):
                return named.has(name) or self._dialogue.is_exclusive(found[name])
            return all(each.reads_value for each in questions)

        return {name: found[name] for name in filter(is_single, found)}

    def _attribute(self, name: str, alike: Sequence[Term]) -> Feature:
        asks = dict.fromkeys(with_arguments(g, [*arguments(g)[:-1], VALUE]) for g in alike)
        facts = tuple(Fact(goal, is_asked=True) for goal in asks)
        return replace(Feature.called(name, self.findings[alike[0]]), facts=facts)

    def _refuse_answers_that_sway_others(
        self, attributes: Iterable[Sequence[Term]], flags: Mapping[Term, str]
    ) -> None:
        by_flag: dict[str, list[Term]] = {}
        for goal in filter(self._questions.__contains__, flags):
            by_flag.setdefault(flags[goal], []).append(goal)
        dialogue = self._dialogue
        answers = [*map(dialogue.one_of, attributes), *map(dialogue.yes_or_no, by_flag.values())]
        if swayed := dialogue.swayed(answers):
            raise RulesError(
                f"{write_term(swayed)} depends on the replies that other questions read, so it "
                "cannot be used as a feature. Queries can still call it.",
                self._program.at(self.findings[swayed]),
            )

    def _valued(self, predicate: Indicator, name: str) -> Feature:
        line = next(n for goal, n in self.findings.items() if indicator(goal) == predicate)
        fact = Fact(make(predicate.name, VALUE))
        return replace(Feature.called(name, line), is_lookup=True, facts=(fact,))

    def _fact(self, finding: Term) -> Fact:
        asked = self._questions.get(finding)
        return Fact(finding, asked is None or asked.holds_on_yes, asked is not None)

    def _refuse_what_no_column_holds(self) -> None:
        for clause in self.derived:
            raise RulesError(
                f"{clause.predicate} is dynamic and has rules, so it cannot be used as a feature. "
                "Move its rules to a separate predicate. Queries can still call it.",
                self._program.at(clause.line),
            )
        for clause in self.other_reads:
            raise RulesError(
                f"{clause.predicate} reads a reply, but is not a plain yes/no question about its "
                "arguments, so it cannot be used as a feature. Queries can still call it.",
                self._program.at(clause.line),
            )

    def _has_values(self, called: Indicator, named: Named) -> bool:
        """Whether it is one column, as in ``age(A)``, and not a yes/no column for each argument."""
        is_column = called.arity == 1 and named.has(called.name)
        return is_column or any(variables(g) for g in self.findings if indicator(g) == called)

    def _flags(self, lookups: Lookups, found: Sequence[Term]) -> dict[Term, str]:
        """The lookup for each yes/no finding. Its topic names it, unless another has that too."""
        senses = {g: self._questions[g].prompt if g in self._questions else g for g in found}
        counts = Counter(topic for topic, _ in {(_topic(g), sense) for g, sense in senses.items()})
        by_sense: dict[tuple[str, Term], str] = {}
        for goal, sense in senses.items():
            topic, line = _topic(goal), self.findings[goal]
            if goal in self._questions and not self._questions[goal].replies:
                problem = f"{write_term(goal)} reads a reply that is neither yes nor no, so it "
                raise RulesError(f"{problem}cannot be used as a feature.", self._program.at(line))
            if (topic, sense) not in by_sense:
                kind = goal.name if isinstance(goal, Compound) else ""
                alike = (g for g in found if senses[g] == sense and _topic(g) == topic)
                by_sense[topic, sense] = lookups.add_finding(
                    kind, topic, counts[topic] > 1, line, *map(self._fact, alike)
                )
        return {goal: by_sense[_topic(goal), sense] for goal, sense in senses.items()}


def _attribute_of(question: Term) -> str | None:
    """``colour`` for ``colour(white)``, and for ``ask(colour, white)``."""
    match question:
        case Compound(name, (_,)) | Compound(_, (str(name), _)):
            return name
    return None


def _topic(goal: Term) -> str:
    return "_".join(map(printing.text_of, arguments(goal) or [goal]))
