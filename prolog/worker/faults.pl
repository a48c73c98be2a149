:- module(kb_faults,
          [ fault/2,                    % +Ball, -Fault
            refuse/2,                   % +Site, +Goal
            refuse_for/2,               % +Site, +Problem
            check_refusals/0,
            forget_faults/0,
            raise_undefined/2,          % +Site, +Goal
            undefined_problem/3         % +Unit, +Indicator, -Problem
          ]).
:- use_module(goals, [goal_indicator/2, shown_indicator/2]).
:- use_module(loops, [overflow_loop/2, running_loop/2]).
:- use_module(units).

/** <module> From exceptions to located problems

The host words the problems. Prolog's message system is never given a term that rules threw,
because a message can hold goals to run.
*/

% The hook moved, and gained an argument, in SWI-Prolog 9.1.
:- multifile user:prolog_exception_hook/4, prolog:prolog_exception_hook/5.
:- dynamic user:prolog_exception_hook/4, prolog:prolog_exception_hook/5.

user:prolog_exception_hook(Ball, _, Frame, _) :-
    note_place(Ball, Frame).
prolog:prolog_exception_hook(Ball, _, Frame, _, _) :-
    note_place(Ball, Frame).

note_place(Ball, Frame) :-
    Ball == inference_limit_exceeded,
    nb_current(kb_bound, bound(Most, End)),
    statistics(inferences, Now),
    Now >= End,
    \+ nb_current(kb_refusal, _),
    running_loop(Frame, Loop),
    nb_setval(kb_refusal, kb_error(limit(inferences(Most), Loop), nowhere)),
    fail.
note_place(Ball, Frame) :-
    Ball == time_limit_exceeded,
    running_loop(Frame, Loop),
    nb_setval(kb_loop, Loop),
    fail.
note_place(Ball, Frame) :-
    \+ subsumes_term(error(resource_error(_), _), Ball),
    \+ passes_on(Frame),
    ( frame_place(Frame, 1000, Place) -> true ; Place = nowhere ),
    nb_setval(kb_raised_at, Place),
    fail.

%   call_with_inference_limit/3 catches every exception, and raises it again.

passes_on(Frame) :-
    prolog_frame_attribute(Frame, predicate_indicator, Indicator),
    Indicator == system:'$inference_limit_except'/3.

frame_place(Frame, Budget, Place) :-
    (   prolog_frame_attribute(Frame, clause, Reference),
        clause_place(Reference, Place)
    ->  true
    ;   succ(Left, Budget),
        prolog_frame_attribute(Frame, parent, Parent),
        frame_place(Parent, Left, Place)
    ).

%!  fault(+Ball, -Fault) is det.
%
%   Fault is the kb_error(Problem, Place) for the exception that was just caught. Place is the
%   innermost clause of a unit that was running.

fault(Ball, Fault) :-
    (   refusal(Refusal)
    ->  Fault = Refusal
    ;   subsumes_term(error(resource_error(_), _), Ball)
    ->  arg(2, Ball, Overflow),
        overflow_loop(Overflow, Loop),
        Fault = kb_error(limit(memory, Loop), nowhere)
    ;   subsumes_term(kb_error(_, _), Ball)
    ->  Fault = Ball
    ;   nb_current(kb_undefined, undefined(Indicator, Site)),
        subsumes_term(error(existence_error(procedure, Indicator), _), Ball)
    ->  arg(1, Site, Unit),
        undefined_problem(Unit, Indicator, Problem),
        site_place(Site, Place),
        Fault = kb_error(Problem, Place)
    ;   ( nb_current(kb_raised_at, Place) -> true ; Place = nowhere ),
        ( acyclic_term(Ball) -> unguarded(Ball, Shown) ; Shown = Ball ),
        Fault = kb_error(raised(Shown), Place)
    ).

site_place(site(Unit, Line), Place) :-
    place(Unit, Line, Place).

%!  refuse(+Site, +Goal) is det.
%!  refuse_for(+Site, +Problem) is det.
%!  check_refusals is det.
%
%   Throw the kb_error for a Goal that the sandbox forbids, or for another Problem. Rules that
%   caught it would go on to an answer that SWI-Prolog does not give, so check_refusals/0 throws it
%   again.

refuse(Site, Goal) :-
    shown_indicator(Goal, Indicator),
    refuse_for(Site, forbidden(Indicator)).

refuse_for(Site, Problem) :-
    site_place(Site, Place),
    ( nb_current(kb_refusal, _) -> true ; nb_setval(kb_refusal, kb_error(Problem, Place)) ),
    throw(kb_error(Problem, Place)).

check_refusals :-
    ( nb_current(kb_refusal, Refusal) -> throw(Refusal) ; true ).

refusal(Refusal) :-
    nb_current(kb_refusal, Refusal),
    nb_delete(kb_refusal).

%!  forget_faults is det.
%
%   What went wrong in this engine so far has no bearing on its next query.

forget_faults :-
    nb_delete(kb_raised_at),
    nb_delete(kb_refusal),
    nb_delete(kb_undefined).

%!  raise_undefined(+Site, +Goal) is det.
%
%   Raise the error that SWI-Prolog does for a Goal that nothing defines.

raise_undefined(Site, Goal) :-
    goal_indicator(Goal, Indicator),
    nb_setval(kb_undefined, undefined(Indicator, Site)),
    throw(error(existence_error(procedure, Indicator), Indicator)).

%!  undefined_problem(+Unit, +Indicator, -Problem) is det.
%
%   Problem says that Unit lacks the predicate Indicator, and lists those that it has.

undefined_problem(Unit, Indicator, undefined(Indicator, Known)) :-
    findall(Name/Arity,
            (   ( Module = Unit ; unit_property(Unit, program), Module = kb_exports ),
                current_predicate(Module:Name/Arity),
                \+ sub_atom(Name, 0, _, _, $)
            ),
            Known).
