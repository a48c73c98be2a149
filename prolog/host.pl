:- module(kb_host,
          [ host/2,                     % +Request, -Reply
            ask_theory/2,               % +Name, +Goal
            forget_theories/0
          ]).
:- use_module(library(error), [must_be/2]).
:- use_module(safety, [check_goal/3]).
:- use_module(units, [unit_property/2]).

/** <module> What a running query may ask of Python

A query runs in an engine, which hands each request to the host and sleeps until the reply.
*/

%!  host(+Request, -Reply) is semidet.
%
%   Reply unifies with what the host answers to Request. An error in the host ends the query.

host(Request, Reply) :-
    exchange(host(Request), Reply).

exchange(Message, Reply) :-
    engine_yield(Message),
    engine_fetch(Fetched),
    Reply = Fetched.

%!  ask_theory(+Name, +Goal) is nondet.
%
%   Call Goal, which must not be module-qualified, on the clauses of the theory Name as written.
%   Unless the theory is trusted, Goal must pass the sandbox.

ask_theory(Name, Goal) :-
    must_be(atom, Name),
    must_be(callable, Goal),
    theory_unit(Name, Unit),
    ( unit_property(Unit, trusted) -> true ; check_goal(Unit, theory, Goal) ),
    call(Unit:Goal).

%   The host loads a theory when a query first names it. Global variables are local to an engine.

theory_unit(Name, Unit) :-
    ( nb_current(kb_theories, Known) -> true ; Known = [] ),
    (   memberchk(Name-Unit, Known)
    ->  true
    ;   exchange(theory(Name), Unit),
        nb_setval(kb_theories, [Name-Unit|Known])
    ).

%!  forget_theories is det.
%
%   The names may now stand for other theories, so the query must ask for each again.

forget_theories :-
    nb_setval(kb_theories, []).
