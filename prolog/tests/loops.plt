:- use_module(library(plunit)).
:- use_module('../worker/bounds').
:- use_module('../worker/faults').
:- use_module('../worker/host', [loaded_home/1, set_home/1]).
:- use_module('../worker/loading').
:- use_module('../worker/loops').

:- begin_tests(loops,
               [ setup(load_unit(spin, [source(test)], [],
                                 [ numbered((left(X) :- left(X), X > 0), 1, 1),
                                   numbered((down(N) :- M is N - 1, down(M)), 2, 2)
                                 ], [])),
                 cleanup(drop_unit(spin))
               ]).

stopped(Goal, Loop) :-
    catch(bounded(5000, Goal), kb_error(limit(inferences(5000), Loop), _), true),
    forget_faults.

test(left_recursion, Loop = repeats(left(1), [at(test, 1)], [], left, _)) :-
    stopped(spin:left(1), Loop).

test(caught_all_the_same, Loop = repeats(down(_), [at(test, 2)], [], other, _)) :-
    stopped(catch(spin:down(0), _, true), Loop).

test(solutions_share_the_bound, throws(kb_error(limit(inferences(5000), _), _))) :-
    call_cleanup(forall(bounded(5000, between(1, inf, _)), true), forget_faults).

test(no_rule_is_running, Loop == unknown) :-
    prolog_current_frame(Frame),
    running_loop(Frame, Loop).

test(the_goal_names_its_only_rule, Loop = runs(down(_), at(test, 2))) :-
    note_asked([spin], ( down(X), X < 0 )),
    prolog_current_frame(Frame),
    running_loop(Frame, Loop).

test(only_a_loaded_home_is_looked_into, [cleanup(set_home(none)), Units == [spin]]) :-
    findall(Unit,
            (   member(Known, [[], [k-unit(spin, 1)]]),
                set_home(home(k, [], Known)),
                loaded_home(Unit)
            ),
            Units).

test(overflow, Loop = repeats(down(3), [at(test, 2)], [], other, 900)) :-
    overflow_loop(stack_overflow{depth: 900, stack: [frame(900, spin:down(3), [])]}, Loop).

test(seeded, A-B == C-D) :-
    seeded(1, ( A is random(1000000), B is random(1000000) )),
    seeded(1, ( C is random(1000000), D is random(1000000) )).

:- end_tests(loops).
