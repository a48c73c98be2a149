:- module(kb_units,
          [ unit_property/2,            % ?Unit, ?Property
            set_unit_property/2,        % +Unit, +Property
            forget_property/2,          % +Unit, ?Property
            unknown_fails/1,            % +Unit
            origin/4,                   % ?Reference, ?Unit, ?Id, ?Line
            clause_names/3,             % ?Id, ?Unit, ?Names
            place/3,                    % +Unit, +Line, -Place
            line/3,                     % +Unit, +Line, -Shown
            clause_place/2,             % +Reference, -Place
            unguarded/2,                % +Guarded, -Term
            forget_unit/1               % +Unit
          ]).
:- use_module(library(apply), [maplist/3]).
:- reexport('../sandbox/libraries', [unit_defines/2]).

/** <module> What is known of each unit

A unit is a set of clauses in a module of its own, and is known by that module's name. A line is an
integer, or at(Source, Line) in another file. A place is at(Source, Line) or `nowhere`, and a
problem is thrown as kb_error(Problem, Place).
*/

%!  origin(?Reference, ?Unit, ?Id, ?Line) is nondet.
%
%   The clause with this Reference is the one that the host knows as Id, and stands on Line.

%!  clause_names(?Id, ?Unit, ?Names) is nondet.
%
%   Names are those of that clause's variables, as names.pl keeps them.

:- dynamic
    origin/4,
    clause_names/3,
    property/2.                         % Unit, Property

%!  unit_property(?Unit, ?Property) is nondet.
%!  set_unit_property(+Unit, +Property) is det.
%!  forget_property(+Unit, ?Property) is det.
%
%   What is known about Unit. Setting a property twice changes nothing.

unit_property(Unit, Property) :-
    property(Unit, Property).

set_unit_property(Unit, Property) :-
    ( property(Unit, Property) -> true ; assertz(property(Unit, Property)) ).

forget_property(Unit, Property) :-
    retractall(property(Unit, Property)).

%!  unknown_fails(+Unit) is semidet.
%
%   In Unit, a call to an undefined predicate fails.

unknown_fails(Unit) :-
    property(Unit, flag(unknown, Value)),
    Value \== error.

%!  forget_unit(+Unit) is det.
%
%   Nothing is known about Unit any longer.

forget_unit(Unit) :-
    retractall(origin(_, Unit, _, _)),
    retractall(clause_names(_, Unit, _)),
    retractall(property(Unit, _)).

%!  place(+Unit, +Line, -Place) is det.
%
%   Line of Unit is at Place. A goal that was asked has an atom for its line, and is nowhere.

place(Unit, Line, Place) :-
    (   Line == 0, property(Unit, top(Source))
    ->  Place = at(Source, Line)
    ;   integer(Line), property(Unit, source(Source))
    ->  Place = at(Source, Line)
    ;   Line = at(_, _)
    ->  Place = Line
    ;   Place = nowhere
    ).

%!  line(+Unit, +Line, -Shown) is det.
%
%   A unit counts lines in its lowest layer, and a proof in the top one.

line(Unit, Line, Shown) :-
    (   property(Unit, top(Top))
    ->  place(Unit, Line, Place),
        ( Place = at(Top, Number) -> Shown = Number ; Shown = Place )
    ;   Shown = Line
    ).

%!  clause_place(+Reference, -Place) is semidet.
%
%   The clause with this Reference was loaded from Place.

clause_place(Reference, Place) :-
    origin(Reference, Unit, _, Line),
    !,
    place(Unit, Line, Place).

%!  unguarded(+Guarded, -Term) is det.
%
%   Term is Guarded without the guard or the names of units. They share only their variables.

unguarded(Guarded, Term) :-
    (   \+ compound(Guarded)
    ->  Term = Guarded
    ;   Guarded = Module:Wrapper, Module == kb_guard, compound(Wrapper), arg(2, Wrapper, Inner)
    ->  unguarded(Inner, Term)
    ;   Guarded = Module:Inner, atom(Module), unit_property(Module, source(_))
    ->  unguarded(Inner, Term)
    ;   compound_name_arguments(Guarded, Name, Arguments0),
        maplist(unguarded, Arguments0, Arguments),
        compound_name_arguments(Term, Name, Arguments)
    ).
