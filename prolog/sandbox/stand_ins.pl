:- module(kb_stand_ins, []).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../explaining/ports', [ports/2]).
:- use_module('../worker/goals', [extended/3, goal_indicator/2]).
:- use_module('../worker/units', [unit_defines/2, unit_property/2]).
:- use_module(database, [database/2, database_goal/1]).
:- use_module(depth, [with_depth_limit/3]).
:- use_module(guard, [judged/3, late/2]).
:- use_module(input, [input/2, input_goal/1]).
:- use_module(memory, [memory/2]).
:- use_module(output, [output/2, output_goal/1]).
:- use_module(reflection, [reflection/2, reflection_goal/1]).
:- use_module(testing, [noted_assertion/1, run_suite/2]).

/** <module> Built-ins that are safe only for some arguments, or only when kept to one unit

Each is run by a stand-in that looks at its arguments as they are when it is called. The guard
reaches the stand-ins through its two hooks, and they call it for the goals that they are given.
*/

:- dynamic known/3.                     % Name, Arity, Group

%   A trusted unit needs a stand-in only to keep its journal, to keep the guard whole for the units
%   that it asks, and to reach the top level and its tests.

kb_guard:has_stand_in(Unit, Goal) :-
    group(Goal, Group),
    (   memberchk(Group, [database, depth, tests])
    ->  true
    ;   memberchk(Group, [input, ports])
    ->  \+ unit_property(Unit, decision)
    ;   Group == memory,
        ( unit_defines(Unit, '$kb_flag'(_, _)) ; unit_defines(Unit, '$kb_record'(_, _)) )
    ->  true                            % what directives have left
    ;   \+ unit_property(Unit, trusted)
    ).

kb_guard:stand_in(Goal, Site) :-
    group(Goal, Group),
    call(Group, Goal, Site).

group(Goal, Group) :-
    goal_indicator(Goal, Name/Arity),
    (   known(Name, Arity, Found)
    ->  Group = Found
    ;   functor(General, Name, Arity),
        member_of(Group, General)
    ->  assertz(known(Name, Arity, Group))
    ).

member_of(database, Goal)   :- database_goal(Goal).
member_of(input, Goal)      :- input_goal(Goal).
member_of(output, Goal)     :- output_goal(Goal).
member_of(reflection, Goal) :- reflection_goal(Goal).
member_of(Group, Goal) :-
    member(Group, [depth, memory, ports, tests, other]),
    Head =.. [Group, Goal, _],
    \+ \+ clause(Head, _).

depth(call_with_depth_limit(Goal, Limit, Result), Site) :-
    judged(Site, Goal, Call),
    with_depth_limit(Call, Limit, Result).

tests(run_tests, Site) :-
    run_suite(Site, all).
tests(run_tests(Wanted), Site) :-
    run_suite(Site, only(Wanted)).

other(apply(Closure, Arguments), Site) :-
    must_be(list, Arguments),
    extended(Closure, Arguments, Goal),
    late(Site, Goal).
other(assertion(Goal), Site) :-
    (   \+ \+ catch(late(Site, Goal), error(_, _), fail)
    ->  true
    ;   noted_assertion(Goal)
    ->  true
    ;   throw(error(assertion_failed(Goal), _))
    ).
other(debug(_, _, _), _).
other(debugging(_), _) :-
    fail.
other(trace, _) :-
    format(user_error, "~N% trace/0 does nothing here. To see a trace, call ports(Goal).~n", []).
other(notrace, _).
other(nodebug, _).
other(style_check(_), _).
other(discontiguous(_), _).
other(expand_term(Term, Clause), _) :-
    ( subsumes_term((_ --> _), Term) -> dcg_translate_rule(Term, Clause) ; Clause = Term ).
other(set_random(Option), _) :-
    ( Option = seed(Seed) -> must_be(integer, Seed) ; must_be(oneof([seed(_)]), Option) ),
    nb_setval(kb_seeded, true),     % so that no later query gets this engine
    set_random(seed(Seed)).
other(time(Goal), Site) :-
    judged(Site, Goal, Call),
    Start = start(0, 0),
    restart(Start),
    (   call_cleanup(Call, Done = true),
        report(Start),
        ( Done == true -> ! ; true ; restart(Start), fail )
    ;   report(Start),
        fail
    ).

restart(Start) :-
    statistics(inferences, Inferences),
    statistics(cputime, Seconds),
    nb_setarg(1, Start, Inferences),
    nb_setarg(2, Start, Seconds).

report(start(Inferences0, Seconds0)) :-
    statistics(inferences, Inferences),
    statistics(cputime, Seconds),
    Count is Inferences - Inferences0,
    format("~N% ~D inferences, ~3f CPU~n", [Count, Seconds - Seconds0]).
