"""The store: one SQLite file that keeps an engine's knowledge bases, and that processes can share.

A knowledge base is a run of steps: the first holds it as it was loaded, and each other what one
call changed. Each has a checksum, since SQLite notices damage only to its own structure.
"""

from __future__ import annotations

import math
import os
import secrets
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kbengine import deadline
from kbengine.data.readers.sqlite import STORE_ID
from kbengine.deadline import Deadline
from kbengine.engine import stored
from kbengine.engine.snapshot import Edit, Layer
from kbengine.errors import Location, StoreError, warn
from kbengine.faces import option
from kbengine.files import PathLike
from kbengine.runtime.world import Amendment

FORMAT = 2
_WAIT_SECONDS = 0.05
"""How long SQLite itself waits for a lock. Python sees neither a deadline nor Ctrl-C meanwhile."""
_TABLES = (
    """CREATE TABLE knowledge_bases (
        name TEXT NOT NULL UNIQUE, stamp INTEGER NOT NULL, last_step INTEGER NOT NULL)""",
    """CREATE TABLE steps (
        stamp INTEGER NOT NULL, step INTEGER NOT NULL,
        content TEXT NOT NULL, checksum INTEGER NOT NULL, PRIMARY KEY (stamp, step))""",
)
_DAMAGED = "the store is damaged, and has been left as it is. Restore it from a copy."
_NOT_A_STORE = "it is not a kbengine store, and has been left as it is. Give another path."
_PROBLEMS = {
    sqlite3.SQLITE_NOTADB: _NOT_A_STORE,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_ERROR: _DAMAGED,
    sqlite3.SQLITE_FULL: "the disk is full, so nothing was changed. Free some space.",
    sqlite3.SQLITE_IOERR: "the disk failed or is full, so nothing was changed.",
    sqlite3.SQLITE_READONLY: "the store cannot be written, so nothing was changed.",
    sqlite3.SQLITE_CANTOPEN: "the store cannot be opened. Is its folder there, and writable?",
    sqlite3.SQLITE_BUSY: "another process kept the store locked for the time limit of {limit:g} s, "
    "so nothing was changed. End that process, or raise {option}.",
}


class _Connection(sqlite3.Connection):
    """Tries a statement again and again while the file is locked, unless one holder keeps it
    for longer than ``patience``. Others who come and go leave their mark on the file."""

    patience, path = math.inf, Path()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        due, mark = Deadline(self.patience), None
        while True:
            try:
                return super().execute(sql, parameters)
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or due.has_passed:
                    raise
            deadline.current().check()
            with suppress(OSError):
                last, mark = mark, self.path.stat().st_mtime_ns
                due = due if last in (None, mark) else Deadline(self.patience)


@dataclass(frozen=True)
class _Copy:
    """What this process knows of a knowledge base. One that is written anew has a new stamp."""

    layer: Layer
    stamp: int
    last_step: int
    checksum: int
    """Of the last step. A store that was restored from a copy may have gone on differently."""


class Store:
    """One thread at a time may use it. It connects when it must, and again after a fork."""

    def __init__(self, path: PathLike) -> None:
        self._path, self._location = Path(path).absolute(), Location(str(path))
        self._connections: dict[int, _Connection] = {}
        self._copies: dict[str, _Copy] = {}
        self._format = FORMAT
        self._seen: int | None = None
        """SQLite's count of other connections' commits, when the copies were last right."""
        self._file: os.stat_result | None = None
        """The file as this process last left it."""

    def close(self) -> None:
        if connection := self._connections.pop(os.getpid(), None):
            connection.close()

    @contextmanager
    def transaction(self, time_limit: float, *, is_writing: bool) -> Iterator[None]:
        """If it fails, the copies are put back as they were, as SQLite puts back the rows.

        ``time_limit`` is how long it waits for other processes' locks.
        """
        copies = dict(self._copies)
        try:
            self._follow_file()
            self._open(time_limit)
            with _within(self._connection, "BEGIN IMMEDIATE" if is_writing else "BEGIN"):
                yield
            if is_writing:
                self._confirm_file()
        except BaseException as error:
            self._copies, self._seen = copies, None
            if not isinstance(error, sqlite3.Error):
                raise
            problem = _PROBLEMS.get(_code(error), "SQLite says: {error}.")
            problem = problem.format(error=error, limit=time_limit, option=option("time_limit"))
            raise self._error(problem) from None

    def _follow_file(self) -> None:
        """SQLite keeps to the file that it opened, and to the pages that it has read of that."""
        if (before := self._file) is None:
            return
        self._file = self._status()
        if not os.path.samestat(before, self._file):
            self.close()
            warn("the store was replaced on disk, and has been read again.", self._location)
        elif before.st_ctime_ns != self._file.st_ctime_ns and os.getpid() in self._connections:
            self._connection.execute("PRAGMA shrink_memory")  # it may have been copied over
            self._seen = None

    def _confirm_file(self) -> None:
        """A change counts only if it went to the file that is there now."""
        if not (self._file and os.path.samestat(self._file, now := self._status())):
            raise self._error(
                "the store was replaced during this change, so the change was not saved."
            )
        self._file = now

    def _status(self) -> os.stat_result:
        try:
            return self._path.stat()
        except OSError:
            problem = "the store has been moved or deleted. Put it back, or start a new engine."
            raise self._error(problem) from None

    @property
    def _connection(self) -> _Connection:
        return self._connections[os.getpid()]

    def _open(self, patience: float) -> None:
        if os.getpid() not in self._connections:
            self._connections[os.getpid()], self._seen = self._connect(patience), None
        self._connection.patience = patience

    def _connect(self, patience: float) -> _Connection:
        with suppress(OSError):  # SQLite takes a file of one byte for empty, and overwrites it
            if self._path.stat().st_size == 1:
                raise self._error(_NOT_A_STORE)
        connection = sqlite3.connect(
            self._path,
            timeout=_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            factory=_Connection,
        )
        try:
            self._file, connection.patience, connection.path = self._status(), patience, self._path
            connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync stops at the disk's cache
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("PRAGMA trusted_schema = OFF")
            if _is_blank(connection):
                with _within(connection, "BEGIN IMMEDIATE"):
                    _create(connection)
            if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise self._error(_DAMAGED)
        except BaseException:
            connection.close()
            raise
        return connection

    def read(self) -> dict[str, Layer] | None:
        """The knowledge bases; None if they are as this process last read or wrote them."""
        if (commits := _setting(self._connection, "data_version")) == self._seen:
            return None
        if _setting(self._connection, "application_id") != STORE_ID:
            raise self._error(_NOT_A_STORE)
        self._format = found = _setting(self._connection, "user_version")
        if found > FORMAT:
            raise self._error(
                f"the store has format {found}, and this kbengine reads up to {FORMAT}. "
                "It has been left as it is. Upgrade kbengine."
            )
        rows = self._connection.execute(
            "SELECT name, stamp, last_step FROM knowledge_bases ORDER BY rowid"
        )
        try:
            self._copies = {name: self._copy(name, *row) for name, *row in rows.fetchall()}
        except (TypeError, ValueError, LookupError):
            raise self._error(_DAMAGED) from None
        self._seen = commits
        return {name: copy.layer for name, copy in self._copies.items()}

    def _copy(self, name: str, stamp: int, last_step: int) -> _Copy:
        if (known := self._copies.get(name)) and not self._leads_on(known, stamp):
            known = None
        steps = range(known.last_step + 1 if known else 0, last_step + 1)
        query = "SELECT content, checksum FROM steps WHERE stamp = ? AND step >= ? ORDER BY step"
        rows = self._connection.execute(query, [stamp, steps.start]).fetchall()
        contents = [_verified(name, step, *row) for step, row in zip(steps, rows, strict=True)]
        layer = known.layer if known else stored.read_layer(contents.pop(0))
        if changes := [change for content in contents for change in stored.read_changes(content)]:
            layer = replace(layer, version=layer.version.changed(changes))
        return _Copy(layer, stamp, last_step, rows[-1][1]) if rows or not known else known

    def _leads_on(self, known: _Copy, stamp: int) -> bool:
        query = "SELECT checksum FROM steps WHERE stamp = ? AND step = ?"
        found = self._connection.execute(query, [stamp, known.last_step]).fetchall()
        return known.stamp == stamp and found == [(known.checksum,)]

    def write(self, edit: Edit, layer: Layer | None) -> None:
        """``layer`` is what the edit leaves under its name."""
        assert edit.name is not None
        name, known = edit.name, self._copies.get(edit.name)
        if self._format < FORMAT:  # all that an earlier format holds means the same in this one
            self._connection.execute(f"PRAGMA user_version = {FORMAT}")
        if isinstance(edit, Amendment) and known and layer and layer.version.summary is None:
            content = stored.write_changes(edit.changes)
            self._append(name, layer, known.stamp, known.last_step + 1, content)
            return
        if known:
            self._connection.execute("DELETE FROM steps WHERE stamp = ?", [known.stamp])
        if layer:
            self._append(name, layer, secrets.randbits(62), 0, stored.write_layer(layer))
        else:
            self._connection.execute("DELETE FROM knowledge_bases WHERE name = ?", [name])
            del self._copies[name]

    def _append(self, name: str, layer: Layer, stamp: int, step: int, content: str) -> None:
        copy = _Copy(layer, stamp, step, _checksum(name, step, content))
        row = stamp, step, content, copy.checksum
        self._connection.execute("INSERT INTO steps VALUES (?, ?, ?, ?)", row)
        self._connection.execute(
            "INSERT INTO knowledge_bases VALUES (?, ?, ?) ON CONFLICT (name) "
            "DO UPDATE SET stamp = excluded.stamp, last_step = excluded.last_step",
            [name, stamp, step],
        )
        self._copies[name] = copy

    def _error(self, problem: str) -> StoreError:
        return StoreError(problem, self._location)


@contextmanager
def _within(connection: _Connection, beginning: str) -> Iterator[None]:
    """A transaction. Python's own commit would not be tried again while readers hold the file."""
    with connection:
        connection.execute(beginning)
        yield
        connection.execute("COMMIT")


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF


def _setting(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


def _is_blank(connection: sqlite3.Connection) -> bool:
    return not _setting(connection, "schema_version") and not _setting(connection, "application_id")


def _create(connection: sqlite3.Connection) -> None:
    if _is_blank(connection):  # unless another process has just done it
        connection.execute(f"PRAGMA application_id = {STORE_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT}")
        for table in _TABLES:
            connection.execute(table)


def _checksum(name: str, step: int, content: str) -> int:
    return zlib.crc32(f"{name} {step} {content}".encode())


def _verified(name: str, step: int, content: str, checksum: int) -> str:
    if _checksum(name, step, content) != checksum:
        raise ValueError("the checksum is wrong")
    return content
