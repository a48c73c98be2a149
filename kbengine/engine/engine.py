"""A long-lived engine that holds knowledge bases and data, and answers Prolog goals about them."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self, Unpack, cast

from kbengine.data.frames import Data
from kbengine.data.relations import Facts, read_relations
from kbengine.engine import asking, editing
from kbengine.engine.answers import Answers
from kbengine.engine.asynchronous import awaitable, iterable
from kbengine.engine.calls import Call
from kbengine.engine.database import Database
from kbengine.engine.keeping import check_program
from kbengine.engine.loading import is_same_source, loading
from kbengine.engine.locks import Caller
from kbengine.engine.snapshot import Drop, Edit, Layer, Put, Snapshot
from kbengine.engine.state import State
from kbengine.engine.store import Store
from kbengine.errors import OptionError, RulesError, listing, warn
from kbengine.faces import option
from kbengine.files import PathLike, normalised, read_rules_file, read_text
from kbengine.knowledge.deployment import require_cut_off
from kbengine.knowledge.knowledge_base import KnowledgeBase
from kbengine.knowledge.needs import chosen_for
from kbengine.knowledge.parameters import filled_in
from kbengine.knowledge.parsing import parse
from kbengine.knowledge.solution import Solution
from kbengine.knowledge.why import Why
from kbengine.options import (
    DEFAULTS,
    OPTIONS,
    AttachOptions,
    LimitOptions,
    LoadOptions,
    Options,
    SetupOptions,
    TableOptions,
    checked,
    only,
)
from kbengine.program import slips
from kbengine.program.consulting import consult
from kbengine.program.layers import flattened
from kbengine.program.program import Program
from kbengine.program.relation import Relation
from kbengine.program.running import Loading
from kbengine.program.style import Style
from kbengine.program.versions import Imported, Version, is_hidden
from kbengine.public import public
from kbengine.runtime.installation import prolog_available
from kbengine.runtime.query import Question
from kbengine.runtime.replicas import View
from kbengine.runtime.runtime import Runtime
from kbengine.runtime.session import Session
from kbengine.runtime.unit import Unit
from kbengine.syntax.declarations import operators_after
from kbengine.syntax.reader import read_term

Parameters = Mapping[str, object] | None
OnPrint = Callable[[str], object] | None

FACTS = "facts"
"""The name of the knowledge base that holds records, if there is no other."""

_MOST_PRINTED = 1 << 22


class Engine:
    """Knowledge bases and data that Prolog goals can ask about. Threads may share one.

    All that it holds lives in Python, so a worker that is killed loses none of it. With a
    ``store``, it outlives the process too, and other processes can share it.

    >>> with kbengine.Engine() as engine:
    ...     _ = engine.loads("parent(ann, bo).", name="family")
    ...     engine.query("parent(ann, Child)").solutions
    ({'Child': 'bo'},)
    """

    @public
    def __init__(self, **options: Unpack[SetupOptions]) -> None:
        given = checked(options, SetupOptions)
        store = None if given["store"] is None else Store(given["store"])
        limits = only(given, LimitOptions)
        memory, workers = given["memory_limit"], given["workers"]
        self._runtime = Runtime(**limits, own_session=Session(memory, workers))
        # Queries have workers apart, so that they outlive a theory that has to be killed.
        self._queries = Session(memory, workers)
        self._database = Database(
            Snapshot({}, Version.of(Program("query", ())), self._runtime), store
        )
        self._state, self._caller = State({}, None, DEFAULTS), Caller()
        self._read_line: Callable[[], str] | None = None
        self._check_trust(given)
        self._database.latest()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def close(self) -> None:
        """Ends the workers. Whatever is loaded stays, and a later query starts others."""
        self._queries.close()
        self._runtime.session.close()
        self._database.close()

    @property
    def knowledge_bases(self) -> Mapping[str, KnowledgeBase]:
        return dict(self._database.latest().knowledge_bases)

    @property
    def files(self) -> Mapping[str, Path]:
        """The file of each knowledge base that ``reload`` can read again."""
        layers = self._database.latest().layers
        return {name: layer.file for name, layer in layers.items() if layer.file}

    @property
    def predicates(self) -> Mapping[str, list[str]]:
        """For each knowledge base, those that it defines or declares, as ``name/arity``."""
        snapshot = self._database.latest()
        every = {name: sorted(snapshot.view(name).predicates) for name in snapshot.layers}
        return {name: [str(p) for p in own if not is_hidden(p)] for name, own in every.items()}

    @public
    def load(
        self,
        path: PathLike,
        *,
        name: str | None = None,
        on: Collection[str] = (),
        facts: Facts = (),
        locked: bool | None = None,
        **options: Unpack[LoadOptions],
    ) -> KnowledgeBase:
        """Loads a file under its stem, in place of any knowledge base of that name.

        It lies ``on`` top of those named: it sees their clauses, and changes only its own. It has
        the records in ``facts`` too. If it is ``locked``, it takes only facts, of open predicates.
        In a store, loading the same file again keeps what was added and retracted.
        """
        given, file = checked(options, LoadOptions), Path(path).absolute()
        layer = self._read(read_rules_file(path), str(path), file, on, given)
        return self._put(name or file.stem, layer, read_relations(facts), locked)

    @public
    def loads(
        self,
        text: str,
        *,
        name: str,
        on: Collection[str] = (),
        facts: Facts = (),
        locked: bool | None = None,
        **options: Unpack[LoadOptions],
    ) -> KnowledgeBase:
        """``load``, from text."""
        layer = self._read(text, name, None, on, checked(options, LoadOptions))
        return self._put(name, layer, read_relations(facts), locked)

    @public
    def load_facts(
        self, facts: Facts, *, name: str | None = None, **options: Unpack[TableOptions]
    ) -> KnowledgeBase:
        """Gives a knowledge base records as facts, in place of earlier records of the same name.

        >>> with kbengine.Engine() as engine:
        ...     _ = engine.load_facts({"stock": [{"item": "Nail", "left": 40}]})
        ...     engine.query("stock(Item, Left), Left > 1").solutions
        ({'Item': 'Nail', 'Left': 40},)
        """
        relations = read_relations(facts, **only(checked(options, TableOptions), TableOptions))
        snapshot = self._database.latest()
        if name is None and snapshot.layers and snapshot.home is None:
            raise OptionError(f"say which of {listing(snapshot.tops())} the facts are for.")
        name = name or snapshot.home or FACTS
        return self._put(name, None, relations, None, keeps_changes=True)

    @public
    def reload(self, name: str, *, keep_changes: bool = True) -> KnowledgeBase:
        """Reads its file again, and keeps what was added and retracted since it was loaded."""
        old = self._database.latest().layer(name)
        if old.file is None:
            raise OptionError(f"{name} was not loaded from a file.")
        content, source = read_rules_file(old.file), old.version.origin.source
        layer = self._read(content, source, old.file, old.bases, old.options)
        records = [c.relation for c in old.version.net() if isinstance(c, Imported)]
        layer = replace(layer, author=old.author)
        return self._put(name, layer, [] if keep_changes else records, None, keep_changes)

    @public
    def unload(self, name: str) -> None:
        self._update(lambda _: [Drop(name)])

    @public
    def add(
        self, name: str, clauses: str, parameters: Parameters = None, *, first: bool = False
    ) -> KnowledgeBase:
        """Adds facts or rules after the others or, with ``first``, before them.

        >>> with kbengine.Engine() as engine:
        ...     _ = engine.loads("deny(Who) :- flagged(Who).", name="policy")
        ...     _ = engine.add("policy", "flagged(Who).", {"Who": "O'Neil"})
        ...     engine.query("deny(Who)").solutions
        ({'Who': "O'Neil"},)
        """
        more = self._read_clauses(name, clauses, parameters)
        changes = tuple(editing.additions(more, is_first=first))
        return self._update(lambda now: [editing.amending(now, name, changes)]).knowledge_base(name)

    @public
    def retract(self, name: str, clause: str, parameters: Parameters = None) -> int:
        """Removes every fact that matches, or every rule that matches ``Head :- Body``."""

        def question(snapshot: Snapshot) -> Question:
            operators = operators_after(snapshot.view(name).declarations)
            pattern = read_term(normalised(clause), "clause", operators=operators)
            slips.check_pattern(pattern, parameters or {})
            [pattern] = filled_in([pattern], parameters or {}, "clause")
            return editing.retracting(snapshot, name, pattern)

        [found] = self._call(question, None).all()
        return cast("int", found.values[0])

    @public
    def consult(self, path: PathLike, *more: PathLike) -> None:
        """Sets the agent's own clauses, which goals can call and which can call the engine."""
        program = Program(str(path), ())
        for each in (path, *more):
            under, text = [term for term, _ in program.declarations], read_text(each, RulesError)
            read = consult(
                text,
                str(each),
                path=Path(each),
                under=under,
                holds=self._runtime.holds,
                loading=Loading(self._runtime.run, partial(replace, program)),
                style=Style.PROGRAM,
            )
            program = program.followed_by(read)
        self._database.set_program(Version.of(program))

    @public
    def attach(self, data: Data, **options: Unpack[AttachOptions]) -> None:
        """Sets the rows that goals are asked about."""
        self._state = State.attached(data, checked(options, AttachOptions))

    @public
    def query(
        self,
        goal: str,
        parameters: Parameters = None,
        *,
        name: str | None = None,
        assuming: Collection[str] = (),
        limit: int | None = 1000,
        on_print: OnPrint = None,
        time_limit: float | None = None,
    ) -> Answers:
        """The goal's first ``limit`` solutions. ``on_print`` is given whatever the goal prints.

        ``parameters`` bind variables to data: a ``str`` is an atom, and a mapping an instance.
        ``name`` is the knowledge base that the goal goes to. The facts in ``assuming`` hold for
        this call only, which then changes nothing.

        >>> with kbengine.Engine() as engine:
        ...     _ = engine.loads("late(O) :- days(O, N), N > 30.", name="shop")
        ...     engine.query("late(Order)", assuming=["days(o7, 41)"]).solutions
        ({'Order': 'o7'},)
        """
        OPTIONS["limit"].checked(limit)
        printed = io.StringIO()

        def keep(text: str) -> None:
            printed.write(text[: _MOST_PRINTED - printed.tell()])
            if on_print:
                on_print(text)

        asked = asking.Asked(goal, parameters or {}, name, assuming, limit or math.inf)
        found = tuple(map(asked.solution, self._call(asked.question, time_limit, keep).all()))
        return Answers(found, len(found) != limit, printed.getvalue())

    @public
    def solutions(
        self,
        goal: str,
        parameters: Parameters = None,
        *,
        name: str | None = None,
        assuming: Collection[str] = (),
        on_print: OnPrint = None,
        time_limit: float | None = None,
    ) -> Generator[Solution, None, None]:
        """The goal's solutions, each found only when it is asked for."""
        asked = asking.Asked(goal, parameters or {}, name, assuming, None)
        with closing(self._call(asked.question, time_limit, on_print).each()) as found:
            yield from map(asked.solution, found)

    @public
    def why(
        self,
        goal: str,
        parameters: Parameters = None,
        *,
        name: str | None = None,
        assuming: Collection[str] = (),
        needs: bool = False,
        open: Collection[str] = (),
        time_limit: float | None = None,
    ) -> Why:
        """Why the goal holds in a knowledge base, or why it fails. With one, it needs no ``name``.

        With ``needs``, it also finds the smallest sets of ``open`` facts that would make it hold.

        >>> with kbengine.Engine() as engine:
        ...     _ = engine.loads("adult(Age) :- Age >= 18.", name="law")
        ...     print(engine.why("adult(17)").proof.english)
        adult(17) does not hold by the rule on line 1, because 17 is not at least 18.
        """
        asked = asking.Asked(goal, parameters or {}, name, assuming, 1)
        [found] = self._call(partial(asked.why, chosen=chosen_for(needs, open)), time_limit).all()
        return asked.explained(found)

    aclose = awaitable(close)
    aload, aloads, aload_facts = awaitable(load), awaitable(loads), awaitable(load_facts)
    areload, aunload = awaitable(reload), awaitable(unload)
    aadd, aretract = awaitable(add), awaitable(retract)
    aconsult, aattach = awaitable(consult), awaitable(attach)
    aquery, awhy, asolutions = awaitable(query), awaitable(why), iterable(solutions)

    def _call(
        self,
        question: Callable[[Snapshot], Question],
        time_limit: float | None,
        on_print: OnPrint = None,
    ) -> Call:
        seconds = self._runtime.time_limit
        if time_limit is not None:
            seconds = OPTIONS["time_limit"].checked(time_limit)
        shared = self._database, self._queries.pool, self._state_of, self._caller
        return Call(question, *shared, seconds, on_print, self._read_line)

    def _update(self, plan: Callable[[Snapshot], Sequence[Edit]]) -> Snapshot:
        permitted = self._caller.permitted
        return self._database.update(lambda now: [permitted(now, edit) for edit in plan(now)])

    def _state_of(self, snapshot: Snapshot) -> State:
        attached = self._state
        state = attached.of(snapshot.knowledge_bases)
        if self._state is attached:  # unless another thread has attached other data
            self._state = state
        return state

    def _read(
        self,
        content: str | bytes,
        source: str,
        file: Path | None,
        on: Collection[str],
        given: Options,
    ) -> Layer:
        self._check_trust(given)
        bases = tuple(on)
        snapshot = self._database.latest()
        below = View(None, tuple(layer.version for layer in snapshot.stack(*bases)))
        limits = {"time_limit": self._runtime.time_limit, "trust": self._runtime.trust}
        program = parse(
            content,
            source,
            self._state.table,
            checked({**limits, **given}),
            path=file,
            under=below.declarations,
            beneath=partial(flattened, below.layers) if bases else None,
        )
        require_cut_off([program], given)
        if bases:
            editing.warn_of_near_names(program, below)
        check_program(program)
        return Layer(Version.of(program), given, bases, file, self._caller.author)

    def _read_clauses(self, name: str, clauses: str, parameters: Parameters) -> Program:
        """Prolog is asked whether it takes them, unless they are more facts of the same."""
        view = self._database.latest().view(name)
        more = editing.read_clauses(clauses, parameters or {}, view.declarations)
        editing.warn_of_near_names(more, view)
        are_facts = not more.declarations and all(c.body == "true" for c in more.clauses)
        if not (are_facts and view.predicates.issuperset(more.predicates)) and prolog_available():
            unit = replace(Unit.of(more), trusted=view.trusted)
            self._queries.check(unit, self._runtime.time_limit)
        return more

    def _put(
        self,
        name: str,
        layer: Layer | None,
        relations: Sequence[Relation],
        locked: bool | None,
        keeps_changes: bool | None = None,
    ) -> KnowledgeBase:
        """With no layer, the one that is there stays. The operator may renew what is locked."""
        caller, keeps = self._caller, keeps_changes
        if keeps is None and self._database.store:
            keeps = True

        def plan(snapshot: Snapshot) -> list[Edit]:
            old = snapshot.layers.get(name)
            new = layer or old or Layer.empty(name, author=caller.author)
            is_locked = bool(old and old.is_locked) if locked is None else locked
            edit: Edit = Put(name, replace(new, is_locked=is_locked))
            is_renewal = locked is not None or bool(old and is_same_source(old, new))
            if old and not layer:
                records = [Imported(0, relation) for relation in relations]
                caller.permitted(snapshot, editing.amending(snapshot, name, records))
            elif caller.author != "operator" or not is_renewal:
                edit = caller.permitted(snapshot, edit)
            assert isinstance(edit, Put)
            return loading(
                snapshot, name, edit.layer, relations, keeps_changes=keeps, locks=self._locks
            )

        snapshot = self._database.update(plan)
        if caller.author == "client" and snapshot.home in snapshot.below(name)[:-1]:
            warn(f"goals still run in {snapshot.home}, unless they name {name}.")
        return snapshot.knowledge_base(name)

    def _locks(self, name: str, layer: Layer) -> bool:
        """Whether it is locked against anybody."""
        return layer.is_locked

    def _check_trust(self, given: Options) -> None:
        if self._database.store and given["trust"]:
            raise OptionError(
                f"{option('trust')} cannot be combined with {option('store')}: whoever can write "
                "to the store could then run anything."
            )
