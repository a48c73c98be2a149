:- use_module(library(plunit)).
:- use_module('../host').
:- use_module('../queries').
:- use_module('../units').
:- use_module('../wire').

:- begin_tests(queries,
               [ setup(load_unit(family, [source(test)], [], [parent(ann, bob)-1], [])),
                 cleanup(drop_unit(family))
               ]).

test(solutions, [Events == [solution(bob), exhausted], cleanup(close_query(1))]) :-
    open_query(1, family, sandboxed, parent(ann, Child), Child),
    Events = [_, _],
    maplist(next_event(1), Events).

test(host, [Asked-Event == host(ping)-solution(pong), cleanup(close_query(1))]) :-
    open_query(1, family, trusted, kb_host:host(ping, Reply), Reply),
    next_event(1, Asked),
    resume_query(1, pong, Event).

test(theory, [Asked-Event == theory(peer)-solution(bob), cleanup(close_query(1))]) :-
    open_query(1, family, trusted, kb_host:ask_theory(peer, parent(_, Child)), Child),
    next_event(1, Asked),
    resume_query(1, family, Event).

test(undefined, throws(kb_error(undefined(child/1, _), nowhere))) :-
    open_query(1, family, sandboxed, child(_), []).

:- end_tests(queries).

:- begin_tests(wire).

test(postfix, Text == "v0\nn[1,2]\ni-a\nv0\np1\na\"f\"\nc3\n.\n") :-
    with_output_to(string(Text), write_reply(current_output, f(X, [1, 2], [-10|X]))).

test(cyclic, throws(kb_error(cyclic, nowhere))) :-
    X = f(X),
    write_reply(current_output, X).

:- end_tests(wire).
