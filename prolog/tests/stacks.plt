:- use_module(library(plunit)).
:- use_module('../worker/loading').
:- use_module('../worker/stacks').

:- begin_tests(stacks,
               [ setup(load_unit(deep, [source(test), trusted], [],
                                 [ numbered((start(G) :- down(300, G), nonvar(G)), 1, 1),
                                   numbered((down(0, G) :- !, call(G), nonvar(G)), 2, 2),
                                   numbered((down(N, G) :- M is N - 1, down(M, G), N > 0), 3, 3)
                                 ], [])),
                 cleanup(drop_unit(deep))
               ]).

started(Goal) :-
    Unit = deep,
    call(Unit:start(plunit_stacks:Goal)).

here(Read, Found) :-
    prolog_current_frame(Frame),
    call(Read, Frame, Found).

outermost(Frame, Goal-Place) :-
    outermost_rule(Frame, Goal, Place).

test(the_levels_add_up, true(abs(Depth - 301) < 11)) :-
    started(here(running_stack, Stack)),
    aggregate_all(sum(Levels), member(call(deep:down(_, _), _, Levels), Stack), Depth).

test(outermost_rule, Found = (deep:start(_))-at(test, 1)) :-
    started(here(outermost, Found)).

test(overflow_stack, Stack == [call(deep:start('...'), none, 9)]) :-
    Frames = [frame(9, lists:append(_, _, _), []), frame(8, deep:start(f(x)), [])],
    overflow_stack(stack_overflow{depth: 9, stack: Frames}, Stack).

test(a_closure_is_called, all(Called == [down/2])) :-
    called(deep, maplist(down(1), _), Called).

:- end_tests(stacks).
