:- use_module(library(plunit)).
:- use_module('../worker/directives').
:- use_module('../worker/loading').

endings(Steps, Endings) :-
    setup_call_cleanup(load_unit(script, [source(test)], [], [], []),
                       findall(Ending, load_step(script, 0.2, Steps, Ending), Endings),
                       drop_unit(script)).

:- begin_tests(directives).

steps([run(assertz(p(1))), run(p(1)), run(p(2))], [true, true, false]).
steps([run((assertz(p(1)), halt)), run(p(1))], [kb_error(forbidden(halt/0), _), true]).
steps([run((repeat, fail))], [kb_error(limit(time, unknown), nowhere)]).
steps([clauses([g/2], [(g --> [a])]), run(phrase(g, [a]))], [true, true]).
steps([run(assertz(p(1))), clauses([p/1], [p(2)]), run(p(1))], [true, true, false]).
steps([clauses([p/1], [p(1)]), static([p/1]), run(retract(p(1))), run(p(1))],
      [true, true, kb_error(raised(error(permission_error(_, _, p/1), _)), _), true]).
steps([run(nb_setval(n, 1)), run(get_flag(global(n), 1))], [true, true]).

test(load_step, [forall(steps(Steps, Expected)), true(subsumes_term(Expected, Endings))]) :-
    endings(Steps, Endings).

:- end_tests(directives).
