:- module(kb_faults,
          [ fault/2,                    % +Ball, -Fault
            undefined_problem/3         % +Unit, +Indicator, -Problem
          ]).
:- use_module(units, [clause_place/2, unit_property/2]).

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
    \+ subsumes_term(error(resource_error(_), _), Ball),
    ( frame_place(Frame, 1000, Place) -> true ; Place = nowhere ),
    nb_setval(kb_raised_at, Place),
    fail.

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

fault(Ball, kb_error(memory, nowhere)) :-
    subsumes_term(error(resource_error(_), _), Ball),
    !.
fault(Ball, Ball) :-
    subsumes_term(kb_error(_, _), Ball),
    !.
fault(Ball, kb_error(Problem, Place)) :-
    ( nb_current(kb_raised_at, Place) -> true ; Place = nowhere ),
    (   subsumes_term(error(existence_error(procedure, _:_), _), Ball),
        Ball = error(existence_error(_, Unit:Indicator), _),
        atom(Unit),
        unit_property(Unit, trusted)
    ->  undefined_problem(Unit, Indicator, Problem)
    ;   Problem = raised(Ball)
    ).

%!  undefined_problem(+Unit, +Indicator, -Problem) is det.
%
%   Problem says that Unit lacks the predicate Indicator, and lists those that it has.

undefined_problem(Unit, Indicator, undefined(Indicator, Known)) :-
    findall(Name/Arity,
            ( current_predicate(Unit:Name/Arity), \+ sub_atom(Name, 0, _, _, $) ),
            Known).
