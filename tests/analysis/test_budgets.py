"""Past its steps or its time, a job says so, and what it still gives is right."""

import warnings
from contextlib import suppress

import pytest
from synthetic import every_row, random_theory, seeded

from kbengine import LimitError, check, compare, diff, loads, merge, simplify, why_not

ROWS = every_row(missing=True)
BUDGETS = [0, 10, 30, 100, 300, 1000, 10**6]
STAIRS = "".join(f"f(X, a) :- X > {n}, X =< {n + 1}.\n" for n in range(6)) + "f(_, b)."


def rewritten(job):
    """The rules, and whether the job says that it was cut short."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rules = job()
    return rules, any("stopped at the built-in work limit" in str(each.message) for each in caught)


@pytest.mark.parametrize("seed", [1, 4, 6])
def test_simplify_keeps_the_answers_on_any_budget(seed, budget):
    theory, unfinished = random_theory(seeded(seed)), []
    for steps in BUDGETS:
        budget(rewriting=steps)
        simpler, is_short = rewritten(lambda: simplify(loads(theory.text)))
        assert simpler.predict(ROWS).tolist() == list(map(theory.outcome, ROWS))
        unfinished.append(is_short)
    assert (unfinished[0], unfinished[-1]) == (True, False)


def test_merge_is_refused_or_right_on_any_budget(budget):
    one, other = (random_theory(seeded(seed)) for seed in (1, 4))
    voters, seen = [loads(one.text), loads(other.text)], set()
    for steps in BUDGETS:
        budget(rewriting=steps)
        with suppress(LimitError):
            merged, is_short = rewritten(lambda: merge(voters, vote="priority"))
            assert merged.predict(ROWS).tolist() == [
                one.outcome(r) or other.outcome(r) for r in ROWS
            ]
            seen.add(is_short)
    assert seen == {True, False}


@pytest.mark.parametrize("limit", ["the built-in work limit", "the time limit"])
def test_each_job_names_the_limit_that_stopped_it(limit, budget):
    theory, options = loads(STAIRS), {"time_limit": 60}
    if limit == "the time limit":
        budget(share_for_search=0)
    else:
        budget(rewriting=0, proving=0)
    with pytest.warns(match=f"simplifying stopped at {limit}"):
        assert simplify(theory, **options).size == 7
    with pytest.raises(
        LimitError, match=f"to rewrite without overlaps: the search stopped at {limit}"
    ):
        simplify(theory, unordered=True, **options)
    with pytest.raises(LimitError, match=f"to merge: the search stopped at {limit}"):
        merge([theory, theory], **options)
    refused = why_not(theory, {"x": 5}, "b", **options)
    checked, differing = check(theory, **options), diff(theory, theory, **options)
    assert (checked.exact, checked.dead_rules, differing.equivalent) == (False, (), None)
    assert not refused.exact
    assert all(
        f"stopped at {limit}" in " ".join(each.notes) for each in (checked, differing, refused)
    )


def test_why_not_is_exact_only_with_the_nearest_change(budget):
    theory, seen = loads(STAIRS), set()
    for steps in BUDGETS:
        budget(proving=steps)
        found = why_not(theory, {"x": 5}, "b")
        assert (
            found.distance == pytest.approx(1)
            if found.exact
            else "the built-in work limit" in found.notes[-1]
        )
        seen.add(found.exact)
    assert seen == {True, False}


def test_why_not_does_not_take_giving_up_for_a_proof(cli, write, budget):
    words = ["explain", write("r.pl", STAIRS), "X=5", "--why-not", "b"]
    assert "No change gives b." in cli(*words, "--fixed", "X").out
    budget(proving=0)
    assert "No change was found that gives b." in cli(*words).out


def test_compare_samples_what_it_cannot_measure(wbc, budget):
    def compared():
        return compare(wbc / "duch.pl", wbc / "hayashi.pl", wbc / "data.csv", target="class")

    exact, seen = compared(), set()
    budget(points=8000)
    for steps in BUDGETS:
        budget(measuring=steps)
        found = compared()
        error = 1e-12 if found.exact else 5 * found.standard_error + 1e-12
        assert found.perfect_overlapping == pytest.approx(exact.perfect_overlapping, abs=error)
        seen.add(found.exact)
    assert seen == {True, False}
