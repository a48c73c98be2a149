:- use_module(library(plunit)).
:- use_module('../sandbox/testing').
:- use_module('../worker/loading').

events(Step, Events) :-
    Clauses = [numbered(p(1), 1, 1), numbered(p(2), 2, 2)],
    setup_call_cleanup(load_unit(suite, [source(test)], [], Clauses, []),
                       findall(Event, test_step(suite, at(3, [p/1]), Step, Event), Events),
                       drop_unit(suite)).

:- begin_tests(testing).

verdict(p(2), true(true), passed).
verdict(p(_), true(true), choice_point).
verdict(p(3), true(true), fails).
verdict(p(X), true(X == 2), wrong([])).
verdict(p(1), fail, succeeds).
verdict(p(X), set(X == [2, 1]), passed).
verdict(p(X), all(X == [2, 1]), answers("[1, 2]", "[2, 1]")).
verdict(throw(a), throws(b), threw("a")).
verdict(assertion(p(3)), true(true), assertion("p(3)")).
verdict(retract(p(1)), true(true), raised(kb_error(raised(error(Static, in_file)), nowhere))) :-
    Static = permission_error(modify, static_procedure, p/1).

test(verdict, [forall(verdict(Body, Expected, Verdict)), Events == [case([], Verdict, done, none)]]) :-
    events(each(judge, true, [], case(true, true, trial(Body, Expected, [], 0, as_is), true)), Events).

step(enter(true, p(X), q(X)), [ready(q(1))]).
step(enter(fail, true, true), [unmet]).
step(leave(p(3)), [broken(cleanup, fails)]).
step(each(judge, p(X), [X], blocked),
     [case(["1"], blocked, done, none), case(["2"], blocked, done, none)]).

test(step, [forall(step(Step, Expected)), Events == Expected]) :-
    events(Step, Events).

test(no_assertion_is_noted_outside_a_test, fail) :-
    noted_assertion(fail).

test(run_suite_asks_the_host, Request == host(run_tests([], all, required))) :-
    engine_create(done, run_suite(site(suite, top), all), Engine),
    engine_next(Engine, Request),
    engine_destroy(Engine).

:- end_tests(testing).
