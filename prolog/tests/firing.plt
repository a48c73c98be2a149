:- use_module(library(plunit)).
:- use_module('../firing').
:- use_module('../units').

:- begin_tests(firing).

%   with_unit(+Clauses, -Unit, +Goal): Goal runs while Clauses are loaded as a decision unit.

with_unit(Clauses, Unit, Goal) :-
    gensym(unit_, Unit),
    findall(Clause-Line, nth1(Line, Clauses, Clause), Numbered),
    setup_call_cleanup(load_unit(Unit, [source(test), decision], [], Numbered, []),
                       once(( check_decision(Unit), Goal )),
                       drop_unit(Unit)).

%   condition(X, Body, Helpers, Accepted): the values of X among 1, 2.5 and missing that pass.

condition(X, X > 1, [], [2.5]).
condition(X, \+ X > 1, [], [1, missing]).
condition(X, X =\= 1, [], [2.5]).
condition(X, (E = X + 1, E > 0), [], [1, 2.5]).
condition(X, (Y is X * 2, Y >= 2), [], [1, 2.5]).
condition(X, _ is X * 2, [], [1, 2.5, missing]).
condition(X, X is 2 / 2.0, [], [1]).
condition(X, X = 1.0, [], [1]).
condition(X, '1' == X, [], [1]).
condition(X, X \= 1.0, [], [2.5]).
condition(X, X \== red, [], [1, 2.5]).
condition(X, _ = X, [], [1, 2.5, missing]).
condition(X, X = X, [], [1, 2.5]).
condition(X, member(X, ['2.5', a]), [], [2.5]).
condition(X, \+ memberchk(X, [1.0]), [], [2.5, missing]).
condition(X, member(X, []), [member(_, _)], [1, 2.5, missing]).
condition(X, between(2, 3, X), [], [2.5]).
condition(X, between(1, inf, X), [], [1, 2.5]).
condition(X, atomic(X), [], [1, 2.5]).
condition(X, atom(X), [], []).
condition(X, nonvar(X), [], [1, 2.5]).
condition(X, ground(f(X)), [], [1, 2.5]).
condition(X, X @> 1, [], [2.5]).
condition(X, p(X), [p(1.0)], [1]).
condition(X, p(f(X)), [p(f("2.5"))], [2.5]).
condition(X, p(X, X), [p(Y, Y)], [1, 2.5]).
condition(_, p("red"), [p(red)], [1, 2.5, missing]).
condition(X, once(X > 1), [], [2.5]).
condition(X, forall(member(Y, [1, 2]), X > Y), [], [2.5]).
condition(X, aggregate_all(count, (member(Y, [1, 2]), X >= Y), 1), [], [1]).
condition(X, bagof(Z, Y^(member(Y, [1, 2]), Z is X + Y, Z > 0), [_, _]), [], [1, 2.5]).
condition(X, maplist(<(1), [X]), [], [2.5]).
condition(X, maplist([Y]>>(Y > 1), [X]), [], [2.5]).
condition(X, call(=, X, 1.0), [], [1]).
condition(X, (X > 0 ; X > 0, _ > 1), [], [1, 2.5]).

test(conditions, [forall(condition(X, Body, Helpers, Expected)), Accepted == Expected]) :-
    with_unit([('$kb_decide'('$kb_row'(X), yes, 1) :- Body)|Helpers], Unit,
              findall(Name,
                      (   member(Name-Value, [1-1, 2.5-2.5, missing-'$kb_missing']),
                          fired(Unit, '$kb_row'(Value), 1, yes),
                          holding(Unit, '$kb_row'(Value), [1])
                      ),
                      Accepted)).

test(constants_in_the_row_match_by_value, Rule == 1) :-
    with_unit(['$kb_decide'('$kb_row'('1', 'TRUE'), yes, 1)], Unit,
              fired(Unit, '$kb_row'(1, true), Rule, _)).

test(equal_answers_are_sent_once, Reply == answers([0, 1, 0], [[1, yes], [0, []]])) :-
    with_unit(['$kb_decide'('$kb_row'(a), yes, 1)], Unit,
              answer_rows(fire, Unit, [[a], [b], [a]], 10, Reply)).

test(a_late_batch_is_cut_short, Reply == answers([0], [[1]])) :-
    with_unit(['$kb_decide'(_, yes, 1)], Unit, answer_rows(holding, Unit, [[a], [b]], 0, Reply)).

test(the_entry_is_checked, throws(kb_error(forbidden(halt/0), at(test, 2)))) :-
    with_unit([('$kb_decide'(_, yes, 1) :- stop), (stop :- halt)], _, true).

:- end_tests(firing).
