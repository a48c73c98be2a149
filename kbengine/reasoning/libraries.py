"""The two solvers. Each is imported only when it is asked something.

CP-SAT takes cells and sums, on which it is far the quicker. Z3 takes arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import Any, Literal, TypeAlias, TypeVar

from kbengine.reasoning.encoding import Encoding, Model
from kbengine.reasoning.script import Attempt, Script

T = TypeVar("T")
Solved: TypeAlias = Model | Literal[False] | None
"""False if there is no model, and None if that is unknown."""


def _interruptibly(solve: Callable[[], T], stop: Callable[[], object]) -> T:
    """Python sees Ctrl-C only while its main thread is not inside a library."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(solve)
        try:
            return running.result()
        finally:
            while not running.done():
                stop()


def by_cp_sat(encoding: Encoding, seconds: float, costs: Mapping[int, int] = {}) -> Solved:
    """With the ``costs`` of some variables, the cheapest model."""
    from ortools.sat.python import cp_model

    def placed(literals: Iterable[int]) -> list[int]:
        return [literal - 1 if literal > 0 else literal for literal in literals]

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    add = model.proto.constraints.add
    for _ in range(encoding.size):
        model.proto.variables.add().domain.extend([0, 1])
    for clause in encoding.clauses:
        add().bool_or.literals.extend(placed(clause))
    for choice in encoding.choices:
        add().exactly_one.literals.extend(placed(choice))
    for given, weights, least in encoding.sums:
        (constraint := add()).enforcement_literal.extend(placed(given))
        constraint.linear.vars.extend(placed(weights))
        constraint.linear.coeffs.extend(list(weights.values()))
        constraint.linear.domain.extend([least, cp_model.INT_MAX])
    if costs:
        model.proto.objective.vars.extend(placed(costs))
        model.proto.objective.coeffs.extend(list(costs.values()))
    settings = solver.parameters
    settings.max_time_in_seconds, settings.catch_sigint_signal = seconds, False
    settings.num_workers = 1  # so that a question always gets the same witness
    settings.cp_model_probing_level, settings.symmetry_level = 0, 0
    settings.cp_model_presolve = False
    if costs:
        settings.linearization_level, settings.search_branching = 2, cp_model.LP_SEARCH
    status = _interruptibly(lambda: solver.solve(model), solver.stop_search)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return False if status == cp_model.INFEASIBLE else None
    true = frozenset(n for n, value in enumerate(solver.response_proto.solution, 1) if value)
    return Model(true, is_best=status == cp_model.OPTIMAL)


def z3_context() -> Any:
    """Setting one up takes longer than most questions do."""
    import z3

    return z3.Context()


class Z3Script:
    """One SMT-LIB script, asked under one set of assumptions after another."""

    def __init__(self, lines: Iterable[str]) -> None:
        import z3

        self._context = z3_context()
        self._solver = z3.SimpleSolver(ctx=self._context)
        self.add(lines)

    def add(self, lines: Iterable[str]) -> None:
        self._solver.from_string("\n".join(lines))

    def is_satisfiable(self, flags: Iterable[str], seconds: float) -> bool | None:
        import z3

        self._solver.set(timeout=int(1 + 1000 * seconds), ctrl_c=False)
        assumed = [z3.Bool(flag, self._context) for flag in flags]
        status = _interruptibly(lambda: self._solver.check(*assumed), self._context.interrupt)
        return None if status == z3.unknown else bool(status == z3.sat)

    def values(self) -> dict[str, Any]:
        """Of the constants in the last model: a fraction, or a constructor with its arguments."""
        import z3

        def plain(value: Any) -> Any:
            if z3.is_arith(value):
                exact = value.approx(30) if z3.is_algebraic_value(value) else value
                return Fraction(exact.as_string())
            return (value.decl().name(), *map(plain, value.children()))

        model = self._solver.model()
        return {each.name(): plain(model[each]) for each in model.decls() if not each.arity()}


def by_z3(context: Any, encoding: Encoding, seconds: float, attempt: Attempt) -> Solved:
    import z3

    script = Script(encoding, attempt)
    # The first is usually the quicker, and the second is complete.
    for make, share in ((z3.SimpleSolver, 0.1), (z3.Solver, 0.9)):
        solver = make(ctx=context)
        solver.set(timeout=int(1 + 1000 * share * seconds), ctrl_c=False)
        solver.from_string("\n".join(script.lines))
        if (status := _interruptibly(solver.check, context.interrupt)) != z3.unknown:
            break
    if status != z3.sat:
        return False if status == z3.unsat else None
    model = solver.model()
    values = {each.name(): model[each] for each in model.decls()}

    def number(feature: int) -> float:
        if (value := values.get(f"x{feature}")) is None:
            return 0.0
        return float(
            Fraction((value.approx(30) if z3.is_algebraic_value(value) else value).as_string())
        )

    true = frozenset(n for n in range(1, encoding.size + 1) if z3.is_true(values.get(f"b{n}")))
    try:
        return Model(true, {feature: number(feature) for feature in script.features})
    except OverflowError:
        return None
