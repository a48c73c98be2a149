"""How many inferences a submission may take. Unlike seconds, they are the same on any machine."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from kbengine.errors import KBEngineError
from kbengine.grading.runner import Runner
from kbengine.runtime.failures import InferenceLimitError
from kbengine.runtime.runtime import Runtime

T = TypeVar("T")

_LEAST, _STEP = 100_000, 10
"""The reference's own count is rounded up to this, times a power of the step."""
_FACTOR = 100
_SHORT_RUNS = 8_000, 100_000
"""They come first, so that a left recursion costs little. One with state may yet end."""


@dataclass(frozen=True)
class Allowance(Generic[T]):
    """For runs that give a ``T``."""

    errors_in: Callable[[T], Iterable[KBEngineError | None]]
    most: int

    @staticmethod
    def measured(
        reference: Callable[[Runtime], T],
        errors_in: Callable[[T], Iterable[KBEngineError | None]],
        runtime: Runtime,
        most: int | None,
    ) -> tuple[Allowance[T], T]:
        """With a run of the reference, which must be known to end."""
        enough = _LEAST
        while _cut_short(errors_in(found := reference(replace(runtime, inferences=enough)))):
            enough *= _STEP
        return Allowance(errors_in, most or _FACTOR * enough), found

    def within(self, run: Callable[[Runtime], T], runner: Runner) -> T:
        runtime, short_runs = runner.runtime, _SHORT_RUNS if runner.is_stateless else ()
        for inferences in (each for each in short_runs if each < self.most):
            found = run(replace(runtime, inferences=inferences))
            if all(each.is_endless for each in _cut_short(self.errors_in(found))):
                return found
        return run(replace(runtime, inferences=self.most))


def _cut_short(errors: Iterable[KBEngineError | None]) -> list[InferenceLimitError]:
    return [each for each in errors if isinstance(each, InferenceLimitError)]
