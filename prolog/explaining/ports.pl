:- module(kb_ports,
          [ ports/2,                    % +Goal, +Site
            ports/3                     % +Mode, +Site, +Goal
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../worker/goals', [goal_indicator/2]).
:- use_module('../worker/host', [exchange/2]).
:- use_module(tracer, [observed/3]).

/** <module> A trace of the ports, as SWI-Prolog's tracer prints it

A port that stops gives the host the event traced(port(Line, Skip)). The reply is the next mode, and
Skip is the one that would skip this goal. A mode is one of:

  | print(Count)  | print each port without stopping; Count have been printed      |
  | creep         | stop at the next port                                          |
  | skip(Depth)   | stop when the goal at Depth exits or fails                     |
  | leap(Spied)   | stop at a predicate in Spied, a list of Name/Arity or of Name  |
*/

most_ports(1000).

%!  ports(+Goal, +Site) is nondet.
%
%   Goal is ports(G). G is true at Site, and each Call, Exit, Redo and Fail on the way is printed.

ports(ports(Goal), Site) :-
    ports(print(0), Site, Goal).

%!  ports(+Mode, +Site, +Goal) is nondet.
%
%   Goal is true at Site, and is traced, at first in Mode.

ports(Mode, Site, Goal) :-
    duplicate_term(mode(Mode), State),
    observed(event(State), Site, Goal).

event(State, Event) :-
    arg(1, State, Mode),
    (   memberchk(Event, [enter, look_inside])
    ->  Mode \= skip(_), Mode \== leap([])
    ;   Event = port(_, _, _), shows(Mode, Event)
    ->  format("~N"),
        shown(Mode, Event, Next),
        nb_setarg(1, State, Next)
    ;   true
    ).

shows(print(_), _).
shows(creep, _).
shows(skip(Skipped), port(Port, Depth, _)) :-
    Depth =< Skipped,
    Port \== 'Redo'.
shows(leap(Spied), port(_, _, Goal)) :-
    goal_indicator(Goal, Name/Arity),
    member(Spy, [Name, Name/Arity]),
    memberchk(Spy, Spied).

shown(print(Count), Port, Next) :-
    !,
    (   most_ports(Count)
    ->  format("   ... The trace stops after ~D ports, and the goal goes on.~n", [Count]),
        Next = leap([])
    ;   port_line(Port, Line),
        writeln(Line),
        succ(Count, More),
        Next = print(More)
    ).
shown(_, Port, Next) :-
    port_line(Port, Line),
    Port = port(Name, Depth, _),
    ( memberchk(Name, ['Call', 'Redo']) -> Skip = skip(Depth) ; Skip = creep ),
    exchange(traced(port(Line, Skip)), Next).

port_line(port(Port, Depth, Goal), Line) :-
    Options = [quoted(true), numbervars(true), spacing(next_argument), max_depth(10)],
    format(atom(Line), "   ~w: (~d) ~W", [Port, Depth, Goal, Options]).
