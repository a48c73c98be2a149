:- module(kb_directives,
          [ load_step/4                 % +Unit, +Seconds, +Steps, -Ending
          ]).
:- use_module(library(lists), [member/2]).
:- autoload(library(time), [call_with_time_limit/2]).
:- use_module('../sandbox/guard', [ask_unit/2]).
:- use_module('../sandbox/memory', [keep_globals/1]).
:- use_module(faults, [check_refusals/0, fault/2]).
:- use_module(units, [set_unit_property/2]).

/** <module> Running a file's directives, each on the clauses before it

kbengine/program/running.py makes what they change part of the program.
*/

%!  load_step(+Unit, +Seconds, +Steps, -Ending) is nondet.
%
%   Take the next of Steps for each solution. A step is one of:
%
%     - clauses(New, Sentences): the predicates New start afresh, and Sentences are added;
%     - static(Indicators): no later directive may change these predicates;
%     - run(Goal): Goal is called once, for Seconds at most, and under the bans of Unit.
%
%   Ending is `true`, `false`, or the kb_error/2 that stopped a Goal.

load_step(Unit, Seconds, Steps, Ending) :-
    member(Step, Steps),
    step(Step, site(Unit, asked), Seconds, Ending).

step(clauses(New, Sentences), Site, _, true) :-
    b_setval(kb_in_directive, false),
    forall(( member(Name/Arity, New), functor(Head, Name, Arity) ),
           ask_unit(Site, retractall(Head))),
    forall(member(Sentence, Sentences), add(Site, Sentence)).
step(static(Indicators), site(Unit, _), _, true) :-
    forall(member(Name/Arity, Indicators), set_unit_property(Unit, static(Name, Arity))).
step(run(Goal), Site, Seconds, Ending) :-
    Site = site(Unit, _),
    b_setval(kb_in_directive, true),
    catch(run(site(Unit, 0), Goal, Seconds, Ending), Ball, stopped(Ball, Ending)),
    keep_globals(Site).

add(Site, Sentence) :-
    ( Sentence = (_ --> _) -> dcg_translate_rule(Sentence, Clause) ; Clause = Sentence ),
    ask_unit(Site, assertz(Clause)).

run(Site, Goal, Seconds, Truth) :-
    ( call_with_time_limit(Seconds, ask_unit(Site, Goal)) -> Truth = true ; Truth = false ),
    check_refusals.

stopped(Ball, Ending) :-
    fault(Ball, Fault),
    (   subsumes_term(kb_error(raised(time_limit_exceeded), _), Fault)
    ->  nb_getval(kb_loop, Loop),
        Ending = kb_error(limit(time, Loop), nowhere)
    ;   Ending = Fault
    ).
