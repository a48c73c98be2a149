"""The MCP tools that load, change and ask knowledge bases."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pydantic import Field

import kbengine
from kbengine.errors import KBEngineError, OptionError
from kbengine.mcp.proofs import PROOF_KEYS, excerpt
from kbengine.mcp.schema import Json, schema
from kbengine.mcp.tool import Judging, Proving, Timed, Tool, WithTable, summarised, taking
from kbengine.mcp.workspace import Workspace
from kbengine.options import JudgingOptions, MarkingOptions, ReadingOptions

_Reading, _Marking = taking(ReadingOptions), taking(MarkingOptions)
_PARAMETERS = "values of variables, by name; never read as code"
OPEN = "predicates that may hold any facts, as name/arity; by default the dynamic or undefined"
_Facts = list[str] | dict[str, str | list[dict[str, Any]]]
_ASSUMING = "facts for this call only, which then changes nothing; \\+ Fact takes one away"


def _summary(knowledge_base: kbengine.KnowledgeBase) -> Json:
    try:
        features, size, note = list(knowledge_base.features), knowledge_base.size, None
    except KBEngineError as error:
        features, size, note = [], None, f"It answers only Prolog goals. {error}"
    return {"name": knowledge_base.name, "features": features, "size": size, "note": note}


class Load(WithTable, _Reading):
    """Loads rules or any Prolog program, from text or a file, in place of one of that name.

    It detects Prolog, plain-text rules, decision tables, JSON, PMML and learners' printouts. In
    Prolog rules the last argument is the outcome, and the first clause that holds fires:
    `risk(Age, high) :- Age > 60. risk(_, low).` Keep a case's facts apart by loading them on the
    policy.
    """

    text: str | None = None
    path: str | None = Field(None, description="a file under the root")
    name: str | None = Field(None, description="needed with text")
    on: list[str] = Field([], description="knowledge bases that it sees, and never changes")
    facts: _Facts = Field(
        [],
        description="records as facts, an argument a column: files of tables under the root, or "
        "{predicate: file or list of rows}. With no text or path, they join the one named",
    )

    result = schema(name=str, features=list, size=int | None, note=str | None)
    is_read_only = False

    def run(self, workspace: Workspace) -> Json:
        engine = workspace.attached(self.table(workspace))
        facts = workspace.facts(self.facts)
        reading = self.given(ReadingOptions) | {"on": self.on, "facts": facts}
        if facts and self.text is None and self.path is None:
            if self.on and self.name:
                return _summary(engine.loads("", name=self.name, **reading))
            if not self.on:
                return _summary(engine.load_facts(facts, name=self.name))
        if self.path is not None and self.text is None:
            name = self.name or Path(self.path).stem
            return _summary(engine.load(workspace.file(self.path), name=name, **reading))
        if self.text is not None and self.path is None and self.name:
            return _summary(engine.loads(self.text, name=self.name, **reading))
        raise OptionError("give either text and a name, or a path, or facts.")


class Loaded(Tool):
    """Lists the knowledge bases, with their predicates, features and sizes.

    One that is locked takes only facts, of predicates that it leaves open.
    """

    result = schema(knowledge_bases=list, root=str | None)

    def run(self, workspace: Workspace) -> Json:
        engine = workspace.engine
        predicates, locked = engine.predicates, engine.locked()
        summaries = [
            _summary(each) | {"predicates": predicates.get(name, []), "locked": name in locked}
            for name, each in engine.knowledge_bases.items()
        ]
        return {"knowledge_bases": summaries, "root": workspace.root and str(workspace.root)}


class Unload(Tool):
    """Removes a knowledge base, with all that was added to it."""

    knowledge_base: str

    result = schema(loaded=list)
    is_read_only = False

    def run(self, workspace: Workspace) -> Json:
        workspace.engine.unload(self.knowledge_base)
        return {"loaded": list(workspace.engine.knowledge_bases)}


class Add(Tool):
    """Adds facts or rules to a knowledge base. Every later call sees them.

    For example clauses `flagged(Who).` with parameters {"Who": "ann"}. No declaration is needed.
    """

    knowledge_base: str
    clauses: str = Field(description="Prolog clauses, each ending in a full stop")
    parameters: dict[str, Any] | None = Field(None, description=_PARAMETERS)
    first: bool = Field(False, description="put them before the others, so that they win")

    result = schema(knowledge_base=str)
    is_read_only = False

    def run(self, workspace: Workspace) -> Json:
        workspace.engine.add(self.knowledge_base, self.clauses, self.parameters, first=self.first)
        return {"knowledge_base": self.knowledge_base}


class Retract(Tool):
    """Removes from a knowledge base every fact that matches, such as `flagged(_)`, and counts them.

    To remove rules, give `Head :- Body`, as in `deny(_) :- _`.
    """

    knowledge_base: str
    clause: str
    parameters: dict[str, Any] | None = Field(None, description=_PARAMETERS)

    result = schema(removed=int)
    is_read_only = False

    def run(self, workspace: Workspace) -> Json:
        engine = workspace.engine
        return {"removed": engine.retract(self.knowledge_base, self.clause, self.parameters)}


class Query(Judging):
    """Solves a Prolog goal in a sandbox. No solutions, with exhausted true, means no.

    With several separate knowledge bases, name one or write ask(KB, Goal). What a goal changes
    lasts. A solution holds only under its constraints, and is neither true nor false if undefined.
    help also lists predicates that reason about knowledge bases.
    """

    more = (
        "A goal may also call kb(KB), predict(KB, [age=70], Outcome), kb_rule(KB, Rule, Outcome, "
        "Region), equivalent(KB1, KB2, Truth), simplify(KB, Text), merge(KBs, majority, Text) and, "
        "with data, instance(Row, Instance, Label), similarity(KB1, KB2, Metric, Score) and "
        "quality(KB, Measure, Value). For decisions about peers there are agrees/4, conflicts/5, "
        "nearest_peer/4, worth_sharing/4, best_agent/3, consensus/3 and adoption/5."
    )

    goal: str
    knowledge_base: str | None = None
    parameters: dict[str, Any] | None = Field(None, description=_PARAMETERS)
    assuming: list[str] = Field([], description=_ASSUMING)
    limit: int = Field(20, ge=1, le=100)

    result = schema(solutions=list, exhausted=bool, output=str, constraints=list, undefined=list)
    is_read_only = False

    def run(self, workspace: Workspace) -> Json:
        keywords = self.keywords(workspace, JudgingOptions)
        seconds = keywords.pop("time_limit", None)
        engine = workspace.attached(self.table(workspace), **keywords)
        answers = engine.query(
            self.goal,
            self.parameters,
            name=self.knowledge_base,
            assuming=self.assuming,
            limit=self.limit,
            time_limit=seconds,
        )
        return {"output": "", "constraints": [], "undefined": []} | answers.to_dict()


class Grade(Timed, Proving, _Marking):
    """Marks Prolog files under the root against a reference, and says why an answer is wrong.

    Without goals, each must be proved equivalent to it.
    """

    reference: str
    submissions: list[str] = Field(min_length=1, max_length=100)
    goals: str | None = Field(None, description="a file of goals, each ending in a full stop")

    result = schema(kbengine.Grades)

    def run(self, workspace: Workspace) -> Json:
        reference, *submissions = map(workspace.file, [self.reference, *self.submissions])
        goals = None if self.goals is None else workspace.file(self.goals)
        keywords = self.given(MarkingOptions) | workspace.limits(self.time_limit)
        grades = kbengine.grade(reference, submissions, goals, **keywords)
        found: Json = summarised(grades, grades.to_dict()) | {"truncated": []}
        for place, grade in enumerate(grades):
            for number, mistake in enumerate(grade.mistakes):
                proofs = [excerpt(each, self.proof, self.depth) for each in mistake.proofs()]
                sent = found["submissions"][place]["mistakes"][number]
                sent["why"] = [each.value() for each in proofs]
                for each in proofs:
                    sent |= each.leaves()
                    found["truncated"] += each.notes(f"submissions[{place}].mistakes[{number}].why")
        return found


class DiffAnswers(Timed):
    """Compares all the answers of a goal in two knowledge bases, which may be any programs.

    equivalent is null if a search was cut short. notes then says why.
    """

    first: str
    second: str
    goal: str = Field(description="such as `can(User, Action)`")
    facts: _Facts = Field([], description="as for load")
    any_facts: bool = Field(False, description="prove it for all facts, or find a few that differ")
    open: list[str] = Field([], description=OPEN)

    result = schema(kbengine.AnswerDiff)

    def run(self, workspace: Workspace) -> kbengine.AnswerDiff:
        first, second = workspace.named(self.first), workspace.named(self.second)
        limits = workspace.limits(self.time_limit)
        limits |= {
            "facts": workspace.facts(self.facts),
            "any_facts": self.any_facts,
            "open": self.open,
        }
        return kbengine.diff_answers(first, second, self.goal, **limits)


class Why(Timed, Proving):
    """Gives the proof of any Prolog goal or, if it fails, why not: down to the absent facts, the
    tests that fail, and the facts that defeat a negation.
    """

    goal: str = Field(description="such as `refund(order7)`")
    knowledge_base: str | None = Field(None, description="needed only if there are several")
    parameters: dict[str, Any] | None = Field(None, description=_PARAMETERS)
    assuming: list[str] = Field([], description=_ASSUMING)
    needs: bool = Field(False, description="add the smallest sets of facts that would make it hold")
    open: list[str] = Field([], description=OPEN)

    listed = ("proof", "depth")
    result = schema(holds=bool | None, needs=list, proof=dict, **PROOF_KEYS)

    def run(self, workspace: Workspace) -> Json:
        keywords: Json = {"name": self.knowledge_base, "assuming": self.assuming}
        keywords |= {"needs": self.needs, "open": self.open} | workspace.limits(self.time_limit)
        found = workspace.engine.why(self.goal, self.parameters, **keywords)
        sent = excerpt(found.proof, self.proof, self.depth).to_dict()
        return {"holds": found.holds} | found.needs_to_dict() | sent
