"""Peak memory on a Parquet file of 50 million rows, beside that on a tenth of it.

It needs about 2 GB of temporary disk space.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from measuring import Figure, megabytes
from workloads import fitted_tree, leaves_of, names, prolog, rows

_GROUP = 1_000_000


def _write(path: Path, groups: int) -> None:
    sample = rows(_GROUP).astype(np.float32)
    group = pa.table(
        {**dict(zip(names(10), sample.T, strict=True)), "class": fitted_tree(12).predict(sample)}
    )
    with pq.ParquetWriter(path, group.schema, use_dictionary=False) as writer:
        for _ in range(groups):
            writer.write_table(group)


def _peak(words: list[str], folder: str) -> tuple[float, float]:
    """Megabytes and seconds, by way of a small parent, since a child inherits its parent's peak."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    command = [sys.executable, "-c", script, sys.executable, "-m", "kbengine", *words]
    peak = int(subprocess.check_output(command, cwd=folder))
    return megabytes(peak), time.perf_counter() - start


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        for name, seed in (("a.pl", 0), ("b.pl", 7)):
            Path(folder, name).write_text(
                prolog(leaves_of(fitted_tree(100, seed=seed)), declared=False)
            )
        _write(Path(folder, "5.parquet"), 5)
        _write(Path(folder, "50.parquet"), 50)
        for job in (
            "predict a.pl",
            "score a.pl --target class",
            "compare a.pl b.pl --target class",
        ):
            small, large = (
                _peak([*job.split(), "--data", f"{n}.parquet"], folder) for n in (5, 50)
            )
            measured, baseline = ("{:.0f} MB, {:.0f} s".format(*each) for each in (large, small))
            work = f"`{job.split()[0]}`, 50M rows of Parquet, 100 rules"
            yield Figure(
                work, measured, f"5M rows: {baseline}", f"{large[0] / small[0]:.2f}×", "< 1 GB"
            )
