:- use_module(library(plunit)).
:- use_module('../explaining/ports').
:- use_module('../explaining/search_tree').
:- use_module('../explaining/tracer').
:- use_module('../worker/loading').

:- begin_tests(tracer,
               [ setup(load_unit(small, [source(test)], [],
                                 [numbered(n(1), 1, 1), numbered(n(2), 2, 2)], [])),
                 cleanup(drop_unit(small))
               ]).

site(site(small, asked)).

anything(_).

test(as_call, [forall(member(Goal-Wanted, [ n(X)-[1, 2],
                                            (n(X), !)-[1],
                                            (call((n(X), !)) ; X = 3)-[1, 3],
                                            (((n(X), (X = 1 ; !)) *-> true ; X = 4) ; X = 3)-[1, 1, 3],
                                            (n(X), \+ (n(Y), !, X = Y))-[2]
                                          ])),
               true(Found == Wanted)]) :-
    site(Site),
    findall(X, observed(anything, Site, Goal), Found).

test(ports, Text == "   Call: (1) not(n(3))\n   Call: (2) n(3)\n   Fail: (2) n(3)\n   \c
                     Exit: (1) not(n(3))\n") :-
    site(Site),
    with_output_to(string(Text), ports(print(0), Site, not(n(3)))).

test(first_step, Event =@= traced(step(query, [X], goals([n(X), !], 2), [X]))) :-
    site(Site),
    engine_create(_, searched(10, Site, (n(_), !)), Engine),
    engine_next(Engine, Event),
    engine_destroy(Engine).

:- end_tests(tracer).
