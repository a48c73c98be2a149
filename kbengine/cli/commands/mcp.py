"""Starts a Model Context Protocol server, so that AI agents can use kbengine.

The server talks to its client over standard input and output.

Example:
  kbengine mcp --kb policy.pl --root data/
"""

from __future__ import annotations

import argparse
from pathlib import Path

from kbengine.cli import engines, options
from kbengine.errors import OptionError, SetupError, suggestion
from kbengine.options import SetupOptions

_LIMITS = ("time_limit", "memory_limit", "workers")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--root",
        metavar="FOLDER",
        type=Path,
        help="let tools read the files under this folder (default: no files)",
    )
    parser.add_argument("--tools", metavar="A,B", help="serve only these tools (default: all)")
    engines.add_knowledge_bases(parser)
    parser.add_argument(
        "--writable",
        metavar="NAME",
        action="append",
        default=[],
        help="let clients change any clause of this knowledge base; may be repeated",
    )
    options.add(parser, *_LIMITS)


def run(arguments: argparse.Namespace) -> int:
    try:
        from kbengine.mcp.server import serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("anyio", "mcp", "pydantic"):
            raise
        raise SetupError(
            'the server needs the MCP SDK, version 2. In the clone, run: pip install ".[mcp]"'
        ) from None
    from kbengine.engine.served import ServedEngine
    from kbengine.mcp.tools import TOOLS
    from kbengine.mcp.workspace import Workspace

    if arguments.root is not None and not arguments.root.is_dir():
        raise OptionError(f"--root must be a folder, and {arguments.root} is not.")
    names = [*TOOLS] if arguments.tools is None else [*map(str.strip, arguments.tools.split(","))]
    for name in names:
        if name not in TOOLS:
            hint = suggestion(name, TOOLS) or f" Choose from {', '.join(TOOLS)}."
            raise OptionError(f"--tools: there is no tool {name!r}.{hint}")
    store = options.given(arguments, "store").values()
    files = [Path(each) for each in (*arguments.on, *arguments.kb, *store)]
    # A knowledge base is known by its file's stem, and the file may be given for it.
    by_file = dict(zip([*arguments.on, *arguments.kb], engines.names(arguments), strict=True))
    writable = [by_file.get(each, each) for each in arguments.writable]
    with ServedEngine(writable, **options.given(arguments, SetupOptions)) as engine:
        engines.filled(engine, arguments).open_to_clients()
        workspace = Workspace(engine, arguments.root, arguments.time_limit, files)
        serve(workspace, {name: TOOLS[name] for name in names})
    return 0
