:- use_module(library(plunit)).
:- use_module('../values').

:- begin_tests(values).

%   relation(A, B, Relation): by value, A and B are equal, unequal or, being missing, neither.

relation(1, 1.0, equal).
relation('1', 1, equal).
relation('+1.', '1e0', equal).
relation('-.5E1', -5, equal).
relation("007", 7, equal).
relation("red", red, equal).
relation('TRUE', true, equal).
relation(f(1, ["a"]), f(1.0, [a]), equal).
relation('$kb_row'('$kb_missing'), '$kb_row'('$kb_missing'), equal).
relation('$kb_row'(1), '$kb_row'(1.0), unequal).
relation('Red', red, unequal).
relation(true, 1, unequal).
relation('0x10', 16, unequal).
relation('1_000', 1000, unequal).
relation('1e999', '2e999', unequal).
relation('.', 0, unequal).
relation(f(1), g(1), unequal).
relation(['$kb_missing'], [], unequal).
relation('$kb_missing', 1, neither).
relation('$kb_missing', '$kb_missing', neither).
relation(f('$kb_missing'), f(1), neither).

holds(equal, [match, same]).
holds(unequal, [mismatch, different]).
holds(neither, []).

test(relations, [forall(relation(A, B, Relation)), Found == Expected]) :-
    once(holds(Relation, Expected)),
    findall(Test,
            (   member(Test, [match, same, mismatch, different]),
                call(Test, A, B),
                call(Test, B, A)
            ),
            Found).

test(binding_keeps_the_term, X-Y == '1'-Missing) :-
    missing(Missing),
    match(f(X, Missing), f('1', Y)).

test(element, all(X == [1, a])) :-
    element(X, [1, a]).

test(arithmetic_spreads_a_missing_value, X == Missing) :-
    missing(Missing),
    evaluate(X, 1 + Missing).

test(a_bound_result_is_tested_by_value) :-
    evaluate(2.0, 1 + 1).

test(a_range_holds_reals, forall(member(High, [1.5, inf, infinite]))) :-
    within(1, High, 1.5).

test(a_range_enumerates, all(X == [1, 2])) :-
    within(1, 2, X).

test(plain_atoms, Plain == [red]) :-
    include(plain_atom, [red, '1', 'False', "red", 1, '$kb_missing'], Plain).

:- end_tests(values).
