"""How large input may be. ``docs/limits.md`` lists these beside the limits on time and work."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from kbengine import budgets
from kbengine.errors import LimitError, Location, warn


@dataclass(frozen=True)
class Limit:
    usual: int
    unit: str

    @property
    def most(self) -> int:
        return budgets.current().sizes.get(self.unit, self.usual)

    def check(self, count: int, location: Location | None = None) -> None:
        if count > self.most:
            raise self.error(location)

    def error(self, location: Location | None = None) -> LimitError:
        problem = f"there are more than {self.most:,} {self.unit}, which is the limit."
        return LimitError(problem, location)


FILE_SIZE = Limit(50_000_000, "bytes")
TEXT_SIZE = Limit(FILE_SIZE.usual, "characters")
FILES = Limit(1_000, "files in a program")
RUNAWAYS = Limit(2, "directives that run out of time or memory")
RUNAWAYS_IN_SUBMISSION = Limit(20, RUNAWAYS.unit)
RULES = Limit(100_000, "rules")
LEAVES = Limit(1_000_000, "leaves in the trees")
PARTS = Limit(1_000, "rules and conditions to revise")
CHAIN = Limit(100, "decisions or derived fields in a chain")
FEATURES = Limit(10_000, "features")
DIGITS = Limit(2_000, "digits in a number")
NESTING = Limit(20_000, "levels of nesting")
SPARSE_CELLS = Limit(50_000_000, "cells in the columns used from a sparse file")
RECORD_CELLS = Limit(10_000_000, "cells of records")
RECORD_FILE_SIZE = Limit(250_000_000, "bytes in a file of records")
CELL_NESTING = Limit(100, "levels of nesting in a cell")


def workbook_memory(file_size: int) -> int:
    """The bytes that opening a workbook may take. A full sheet needs well under this."""
    return 256_000_000 + 200 * file_size


@cache
def warn_of_no_memory_limit(job: str) -> None:
    """Once in a process, though each worker finds it out anew."""
    warn(f"the memory limit cannot be set here, so only the system limits the memory for {job}.")
