"""Exact reasoning on large theories, beside the time that loading them takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from measuring import Figure, against, peak_megabytes, seconds
from workloads import fitted_tree, leaves_of, overlapping, prolog

import kbengine


def _figure(work: str, job: Callable[..., Any], texts: list[str]) -> Figure:
    theories: list[kbengine.KnowledgeBase] = []
    results = []
    loading = seconds(lambda: theories.extend(map(kbengine.loads, texts)))
    time = seconds(lambda: results.append(job(*theories)))
    about = f"{'exact' if results[0].exact else 'estimated'}, peak {peak_megabytes():.0f} MB"
    return against(f"{work} ({about})", time, "loading", loading, "< 5 s, 1 GB")


def figures() -> Iterator[Figure]:
    tree = prolog(leaves_of(fitted_tree(1500, 7)), 7)
    yield _figure("`check`, 1,500 leaves, 7 features", kbengine.check, [tree])
    ordered = prolog(overlapping(1500, 7, tests=6), 7)
    yield _figure("`check`, 1,500 overlapping rules, 7 features", kbengine.check, [ordered])
    trees = [prolog(leaves_of(fitted_tree(1000, seed=seed))) for seed in (0, 7)]
    yield _figure("`diff`, two 1,000-leaf trees", kbengine.diff, trees)
