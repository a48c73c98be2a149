"""Puts the tools on the wire: lists them, checks their arguments and words their errors."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.metadata import version
from typing import TypeAlias

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from kbengine.errors import KBEngineError, collected_warnings, suggestion
from kbengine.faces import Face
from kbengine.mcp.bounds import bounded, bounded_message, dumps
from kbengine.mcp.schema import Json, arguments_schema, schema
from kbengine.mcp.tool import Tool, summarised
from kbengine.mcp.tools import TOOLS
from kbengine.mcp.workspace import Workspace

Tools: TypeAlias = Mapping[str, type[Tool]]

_INSTRUCTIONS = {
    None: "Works on rule sets and Prolog programs (knowledge bases), which go by name. A tool that "
    "takes `help` has more arguments than it lists. Data are not remembered between calls. Read "
    "each result's warnings, and its truncated list, which says what was cut.",
    "loaded": "Call loaded for the names.",
    "load": "Call load once for each new one.",
    "add": "Give it facts with add.",
    "retract": "Take facts away with retract.",
    "query": "Ask it with query.",
    "why": "Call why to learn why a goal holds or fails.",
}
"""Each sentence, by the tool that it needs."""
_HELP = {"type": "boolean", "description": "only list more arguments"}

_MOST_CALLS = 8
"""That run at once. Each may have a worker of its own."""
_MOST_MISTAKES = 20


def serve(workspace: Workspace, tools: Tools) -> None:
    """Answers until the client closes standard input."""
    anyio.run(_serve, workspace, tools)


async def _serve(workspace: Workspace, tools: Tools) -> None:
    limiter = anyio.CapacityLimiter(_MOST_CALLS)

    async def list_tools(_context: object, _request: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listing(*each) for each in tools.items()])

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(
            _call, workspace, tools, request.name, request.arguments or {}, limiter=limiter
        )

    server = Server(
        "kbengine",
        version=version("kbengine"),
        instructions=" ".join(
            said for tool, said in _INSTRUCTIONS.items() if tool in (None, *tools)
        ),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (requests, replies):
        await server.run(requests, replies, server.create_initialization_options())


def _listing(name: str, tool: type[Tool]) -> types.Tool:
    """Its schemas leave room for the arguments and the keys that they do not name."""
    arguments = arguments_schema(tool)
    description = " ".join(arguments.pop("description").split())
    unlisted, every = tool.unlisted(), arguments["properties"]
    listed = {key: each for key, each in every.items() if key not in ("help", *unlisted)}
    arguments["properties"] = listed | ({"help": _HELP} if unlisted else {})
    remarks = schema(warnings=list, truncated=list)["properties"]
    return types.Tool(
        name=name,
        description=description,
        input_schema=arguments,
        output_schema=tool.result | {"properties": tool.result["properties"] | remarks},
        annotations=types.ToolAnnotations(read_only_hint=tool.is_read_only, open_world_hint=False),
    )


def _call(workspace: Workspace, tools: Tools, name: str, arguments: Json) -> types.CallToolResult:
    if name not in tools:
        raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {name}.{suggestion(name, tools)}")
    try:
        with collected_warnings() as said, _ToolFace(name, tools).speaking():
            result = _result(workspace, tools[name], arguments)
    except ValidationError as error:
        return _failure(_mistakes(error, tools[name]), workspace)
    except KBEngineError as error:
        public = next(kind for kind in type(error).mro() if kind.__module__ == "kbengine.errors")
        return _failure(f"{public.__name__}: {error}", workspace)
    shown = bounded(result | {"warnings": said}, workspace.file_names().shortened)
    return types.CallToolResult(content=[_text(dumps(shown))], structured_content=shown)


def _result(workspace: Workspace, tool: type[Tool], arguments: Json) -> Json:
    if arguments.get("help") is True:
        every = arguments_schema(tool)["properties"]
        unlisted = {name: every[name] for name in tool.unlisted()}
        return {"more_arguments": unlisted} | ({"more": tool.more} if tool.more else {})
    found = tool.model_validate(arguments).run(workspace)
    return found if isinstance(found, dict) else summarised(found, found.to_dict())


class _ToolFace(Face):
    """An option is an argument of the tool that was called, or else of another that is served."""

    def __init__(self, tool: str, tools: Tools) -> None:
        super().__init__()
        self._tool, self._tools = tool, tools

    def _takers(self, name: str, tools: Tools) -> list[str]:
        return [tool for tool in (self._tool, *tools) if name in tools[tool].model_fields]

    def option(self, name: str, value: object) -> str:
        spelt = f"`{name}`" if value is None else f"`{name}: {dumps(value)}`"
        if takers := self._takers(name, self._tools):
            return spelt if takers[0] == self._tool else f"{spelt} of {takers[0]}"
        return f"{spelt} (not on this server)" if self._takers(name, TOOLS) else spelt

    def offers(self, name: str) -> bool:
        return bool(self._takers(name, self._tools))

    def has_verb(self, name: str) -> bool:
        return name in self._tools


def _mistakes(error: ValidationError, tool: type[Tool]) -> str:
    lines = []
    for mistake in error.errors()[:_MOST_MISTAKES]:
        place = ".".join(map(str, mistake["loc"]))
        if mistake["type"] == "extra_forbidden":
            more = " `help: true` lists those that the schema leaves out." * bool(tool.unlisted())
            hint = suggestion(place, tool.model_fields) or more
            lines.append(f"there is no argument {place}.{hint}")
        else:
            lines.append(f"{place}: {mistake['msg']}.")
    return "\n".join(f"OptionError: {line}" for line in lines)


def _failure(message: str, workspace: Workspace) -> types.CallToolResult:
    shown = bounded_message(message, workspace.file_names().shortened)
    return types.CallToolResult(content=[_text(shown)], is_error=True)


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)
