:- use_module('../worker/isolation').

:- dynamic left/0.

:- begin_tests(isolation).

test(truth) :-
    isolated(true),
    \+ isolated(fail).

test(error, throws(oops)) :-
    isolated(throw(oops)).

test(outlives_a_snapshot, cleanup(retractall(user:left))) :-
    snapshot(isolated(assertz(user:left))),
    user:left.

test(is_beyond_a_limit, Result == !) :-
    call_with_inference_limit(isolated(forall(between(1, 10 000, _), true)), 1000, Result).

:- end_tests(isolation).
