"""The knowledge bases of an engine at one moment, and the edits that lead to the next."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

from kbengine.errors import OptionError, listing, suggestion
from kbengine.knowledge.knowledge_base import KnowledgeBase
from kbengine.knowledge.loaded import LoadedProgram
from kbengine.knowledge.needs import Opening
from kbengine.options import DEFAULTS, Options, ReadingOptions, checked, only
from kbengine.program.layers import flattened
from kbengine.program.modules import USER
from kbengine.program.program import Program
from kbengine.program.versions import Version
from kbengine.runtime.replicas import View
from kbengine.runtime.runtime import Runtime
from kbengine.runtime.world import Amendment
from kbengine.syntax.terms import Indicator, Term
from kbengine.syntax.writer import write_term

Author: TypeAlias = Literal["operator", "client", "peer"]
"""Whoever runs the engine; a client of its MCP server; or the sender of text for ``load_kb``."""


@dataclass(frozen=True, eq=False)
class Layer:
    """A knowledge base's own clauses, without those of the layers below it."""

    version: Version
    options: Options
    bases: tuple[str, ...] = ()
    """The knowledge bases that it lies on."""
    file: Path | None = None
    author: Author = "operator"
    is_locked: bool = False

    @staticmethod
    def empty(name: str, bases: Iterable[str] = (), author: Author = "operator") -> Layer:
        return Layer(Version.of(Program(name, ())), DEFAULTS, tuple(bases), None, author)


@dataclass(frozen=True)
class Put:
    name: str
    layer: Layer


@dataclass(frozen=True)
class Drop:
    name: str


Edit: TypeAlias = Put | Drop | Amendment


def unknown_name(name: Term, known: Iterable[str]) -> OptionError:
    text, known = write_term(name), list(known)
    hint = suggestion(text, known) or f" Loaded: {listing(known) or 'none'}."
    return OptionError(f"there is no knowledge base named {text}.{hint}")


class Snapshot:
    """It never changes. ``program`` holds the agent's own clauses, in which goals run."""

    def __init__(
        self,
        layers: Mapping[str, Layer],
        program: Version,
        runtime: Runtime,
        made: dict[str, tuple[list[Layer], KnowledgeBase]] | None = None,
    ) -> None:
        """Snapshots share the knowledge bases that were ``made``, with what those worked out."""
        self.layers, self.program, self.runtime = layers, program, runtime
        self.memo: dict[object, Any] = {}
        """For what depends on no fact. Snapshots that differ only in facts share it."""
        self._views: dict[str | None, View] = {}
        self._made = {} if made is None else made

    def layer(self, name: str) -> Layer:
        if name not in self.layers:
            raise unknown_name(name, self.layers)
        return self.layers[name]

    def below(self, *names: str) -> list[str]:
        """These knowledge bases and all that they lie on, each once, the lowest first."""
        found: dict[str, None] = {}
        pending, begun = list(reversed(names)), set()
        while pending:
            bases = [base for base in self.layer(pending[-1]).bases if base not in found]
            if not bases:
                found.setdefault(pending.pop())
            elif pending[-1] in begun:
                raise OptionError(f"{pending[-1]} cannot be a layer on top of itself.")
            else:
                begun.add(pending[-1])
                pending += reversed(bases)
        return list(found)

    def stack(self, *names: str) -> list[Layer]:
        return [self.layers[each] for each in self.below(*names)]

    def above(self, name: str) -> list[str]:
        """The knowledge bases that lie on this one, directly or not."""
        resting = (other for other, layer in self.layers.items() if layer.bases and other != name)
        return [other for other in resting if name in self.below(other)]

    def tops(self) -> list[str]:
        """Those on which no other lies. If the operator has loaded any, only those count."""
        own = {name: each for name, each in self.layers.items() if each.author == "operator"}
        bases = {base for layer in (own or self.layers).values() for base in layer.bases}
        return [name for name in own or self.layers if name not in bases]

    @property
    def home(self) -> str | None:
        """The knowledge base that goals go to: the only one on top, or else ``user``."""
        if "home" not in self.memo:
            tops = self.tops()
            self.memo["home"] = USER if USER in tops else tops[0] if len(tops) == 1 else None
        home: str | None = self.memo["home"]
        return home

    def view(self, name: str | None) -> View:
        if name not in self._views:
            self._views[name] = self._view(name)
        return self._views[name]

    def opening(self, name: str | None, chosen: tuple[Indicator, ...]) -> Opening:
        if (found := self.memo.get(key := ("opening", name, chosen))) is None:
            self.memo[key] = found = Opening(self.view(name), chosen)
        return found

    def _view(self, name: str | None) -> View:
        if name is None:
            return View(None, (self.program,), self.runtime.trust, calls_engine=True)
        stack = self.stack(name)
        is_trusted = all(each.options.get("trust", self.runtime.trust) for each in stack)
        return View(name, tuple(each.version for each in stack), is_trusted)

    @cached_property
    def knowledge_bases(self) -> Mapping[str, KnowledgeBase]:
        return {name: self.knowledge_base(name) for name in self.layers}

    def knowledge_base(self, name: str) -> KnowledgeBase:
        """A layer is read as those below it are, unless it says otherwise."""
        stack = self.stack(name)
        if (made := self._made.get(name)) and made[0] == stack:
            return made[1]
        view = self.view(name)
        reading = {k: v for each in stack for k, v in only(each.options, ReadingOptions).items()}
        options = checked({**stack[-1].options, **reading, "trust": view.trusted})
        loaded = LoadedProgram(name, partial(flattened, view.layers), options, self.runtime)
        self._made[name] = made = stack, KnowledgeBase(loaded)
        return made[1]

    def after(self, edit: Edit) -> Snapshot:
        layers = dict(self.layers)
        after = Snapshot(layers, self.program, self.runtime, self._made)
        match edit:
            case Put(name, layer):
                layers[name] = layer
                after.below(name)
            case Drop(name):
                self.layer(name)
                if above := self.above(name):
                    raise OptionError(
                        f"{name} is a base of {listing(above)}. Unload the layers on top of it "
                        "first."
                    )
                del layers[name]
                self._made.pop(name, None)
            case Amendment(name, before, changes, version):
                now = self.program if name is None else self.layer(name).version
                version = version if now is before else now.changed(changes)
                if name is None:
                    after.program = version
                else:
                    layers[name] = replace(layers[name], version=version)
                if version.outline is now.outline:
                    after.memo = self.memo
        return after

    def with_layers(self, layers: Mapping[str, Layer]) -> Snapshot:
        """As another process has left them."""
        after = Snapshot(layers, self.program, self.runtime, self._made)
        for name in self.layers.keys() - layers.keys():
            self._made.pop(name, None)
        if [*map(_shape, layers.items())] == [*map(_shape, self.layers.items())]:
            after.memo = self.memo
        return after

    def with_program(self, program: Version) -> Snapshot:
        return Snapshot(self.layers, program, self.runtime, self._made)

    def has_origin(self, amendment: Amendment) -> bool:
        """Whether what it changes is still here, not unloaded or loaded anew."""
        name = amendment.name
        is_here = name is None or name in self.layers
        return is_here and self.view(name).layers[-1].key == amendment.before.key


def _shape(named: tuple[str, Layer]) -> object:
    name, layer = named
    return name, layer.version.outline, layer.bases, layer.author, layer.is_locked
