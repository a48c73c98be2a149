"""A worker process, seen from the host: its pipes, its deadline and its end."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
import time
import weakref
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from kbengine import deadline
from kbengine.errors import SetupError
from kbengine.resources import resource
from kbengine.runtime.installation import require_prolog
from kbengine.runtime.wire import END_OF_REPLY, decode_reply
from kbengine.syntax.terms import Term
from kbengine.syntax.writer import write_canonical

_CHUNK = 1 << 16
_MOST_PRINTED = 1 << 22
_LAST_WORDS = 2000
_SIGNALS = 60
"""Prolog heeds none while it collects the garbage of a deep stack."""
_LONGEST_WAIT = 0.05
"""Seconds between looks at whether the job was cancelled."""


class TimedOut(Exception):
    """The worker did not reply in time."""


class Flooded(Exception):
    """The reply is larger than the memory limit."""


class Died(Exception):
    """The worker ended without a reply."""

    def __init__(self, status: int, last_words: str) -> None:
        super().__init__(status, last_words)
        self.status = status
        self.last_words = last_words


class Process:
    """One worker. It is killed when this object is collected, or when the interpreter exits."""

    def __init__(self, memory_limit: int) -> None:
        require_prolog()
        command = _command()
        its_requests, self._requests = os.pipe()
        self._replies, its_replies = os.pipe()
        self._output, its_output = os.pipe()
        self._pipes = (self._requests, self._replies, self._output)
        try:
            self._child = subprocess.Popen(
                [*command, *map(str, (os.getpid(), its_requests, its_replies, memory_limit))],
                stdin=subprocess.DEVNULL,
                stdout=its_output,
                stderr=its_output,
                pass_fds=(its_requests, its_replies),
                start_new_session=True,
                env={**os.environ, "MALLOC_ARENA_MAX": "1"},  # arenas count as address space
            )
        except BaseException:
            _close(self._pipes)
            raise
        finally:
            _close((its_requests, its_replies, its_output))
        self._finalizer = weakref.finalize(self, _end, self._child, self._pipes)
        self._longest_reply = memory_limit << 20
        self._printed, self._reply = bytearray(), bytearray()
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)
        self._poll.register(self._output, select.POLLIN)

    @property
    def alive(self) -> bool:
        return self._finalizer.alive and self._child.poll() is None

    def send(self, request: str) -> None:
        self._printed.clear()
        pending = memoryview(f"{request} .\n".encode())
        with suppress(BrokenPipeError):  # receive() finds out why
            while pending:
                pending = pending[os.write(self._requests, pending) :]

    def receive(self, seconds: float, *, can_cancel: bool = True) -> bytearray:
        """The next reply. The worker flushes what it printed first, so that is collected too."""
        end, reply = time.monotonic() + seconds, self._reply
        while not reply.endswith(END_OF_REPLY):
            left = end - time.monotonic()
            ready = dict(self._poll.poll(1000 * min(max(left, 0), _LONGEST_WAIT)))
            printing = self._output in ready and self._collect_output()
            if self._replies in ready and not printing:
                if not (chunk := os.read(self._replies, _CHUNK)):
                    raise self._death()
                reply += chunk
                if len(reply) > self._longest_reply:
                    raise Flooded
            if not reply.endswith(END_OF_REPLY):
                if left <= 0 or (can_cancel and deadline.current().has_passed):
                    raise TimedOut
        self._reply = bytearray()
        return reply

    def stop_rules(self) -> Term | None:
        """Tells the worker to give up its query or its rows, and returns its reply, if any."""
        for _ in range(_SIGNALS):
            self._child.send_signal(signal.SIGUSR1)
            with suppress(TimedOut):
                return decode_reply(self.receive(_LONGEST_WAIT, can_cancel=False))
        return None

    def printed(self) -> str:
        """What was printed since the last request; its start and end, if there was too much."""
        return self._printed.decode(errors="replace")

    def kill(self) -> None:
        self._finalizer()

    def disown(self) -> None:
        """After a fork, in the child: leave the worker to the parent."""
        if self._finalizer.detach():
            self._child.returncode = 0
            _close(self._pipes)

    def _collect_output(self) -> bool:
        chunk = os.read(self._output, _CHUNK)
        if not chunk:
            self._poll.unregister(self._output)
        self._printed += chunk
        if len(self._printed) > _MOST_PRINTED + _LAST_WORDS:
            self._printed[_MOST_PRINTED:-_LAST_WORDS] = b"\n[output left out]\n"
        return bool(chunk)

    def _death(self) -> Died:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
        self.kill()
        return Died(self._child.returncode, self.printed()[-_LAST_WORDS:])


def _command() -> list[str]:
    """The worker skips ``site`` to start sooner, so it is told where pyswip is."""
    pyswip = find_spec("pyswip")
    if pyswip is None or pyswip.origin is None:
        raise SetupError("pyswip is not installed. Install it with: pip install pyswip")
    script = Path(__file__).with_name("worker.py")
    packages = Path(pyswip.origin).parents[1]
    program = write_canonical(str(resource("prolog/worker/worker.pl")))
    return [sys.executable, "-P", "-S", str(script), str(packages), program]


def _end(child: subprocess.Popen[bytes], pipes: tuple[int, ...]) -> None:
    if child.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
    _close(pipes)


def _close(descriptors: tuple[int, ...]) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
