"""The engine that a command's arguments describe."""

from __future__ import annotations

import argparse
from typing import TypeVar

import kbengine
from kbengine.cli import options
from kbengine.options import JudgingOptions, ReadingOptions, SetupOptions, StudyOptions

E = TypeVar("E", bound="kbengine.Engine")


def add_knowledge_bases(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kb",
        metavar="KB",
        action="append",
        default=[],
        help="load this file as a knowledge base; may be repeated",
    )
    parser.add_argument(
        "--on",
        metavar="KB",
        action="append",
        default=[],
        help="load this file first, and each --kb as a layer on top of it; may be repeated",
    )
    options.add_facts(parser)
    options.add(parser, "store")


def add_assuming(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--assuming",
        metavar="FACT",
        action="append",
        default=[],
        help="add this fact for this call only, or remove one with '\\+ FACT'; may be repeated",
    )


def add_for_goals(parser: argparse.ArgumentParser) -> None:
    add_knowledge_bases(parser)
    parser.add_argument(
        "--program",
        metavar="FILE",
        action="append",
        default=[],
        help="load helper predicates that goals can call; may be repeated",
    )
    parser.add_argument(
        "--limit", metavar="N", type=int, help="stop after N solutions (default 1000)"
    )
    options.add(parser, StudyOptions)


def opened(arguments: argparse.Namespace) -> kbengine.Engine:
    return filled(kbengine.Engine(**options.given(arguments, SetupOptions)), arguments)


def names(arguments: argparse.Namespace) -> list[str]:
    from kbengine.knowledge.parsing import distinct_names

    return distinct_names([*arguments.on, *arguments.kb])


def filled(engine: E, arguments: argparse.Namespace) -> E:
    if "data" in arguments:
        engine.attach(options.table(arguments), **options.given(arguments, JudgingOptions))
    paths = [*arguments.on, *arguments.kb]
    known, reading = names(arguments), options.given(arguments, ReadingOptions)
    for place, (path, name) in enumerate(zip(paths, known, strict=True)):
        is_top = place >= min(len(arguments.on), len(paths) - 1)
        facts, on = arguments.facts if is_top else (), known[: min(place, len(arguments.on))]
        engine.load(path, name=name, on=on, facts=facts, **reading)
    if arguments.facts and not paths:
        engine.load_facts(arguments.facts)
    if programs := getattr(arguments, "program", None):
        engine.consult(*programs)
    return engine
