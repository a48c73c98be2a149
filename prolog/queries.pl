:- module(kb_queries,
          [ open_query/5,               % +Id, +Unit, +Trust, +Goal, +Template
            next_event/2,               % +Id, -Event
            resume_query/3,             % +Id, +Reply, -Event
            close_query/1               % +Id
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(faults, [fault/2]).
:- use_module(host, []).
:- use_module(safety).
:- use_module(units).

/** <module> Open queries, each in an engine of its own
*/

:- dynamic query/2.                     % Id, Engine

%!  open_query(+Id, +Unit, +Trust, +Goal, +Template) is det.
%
%   Prepare to solve Goal in Unit, which gains the exports of kbengine.pl. Trust, `trusted` or
%   `sandboxed`, is about Goal: the clauses of Unit have their own.

open_query(Id, Unit, Trust, Goal, Template) :-
    import_engine(Unit),
    check_query(Trust, Unit, Goal),
    current_prolog_flag(stack_limit, Limit),
    engine_create(Event, event(Unit:Goal, Template, Event), Engine, [stack_limit(Limit)]),
    assertz(query(Id, Engine)).

check_query(sandboxed, Unit, Goal) :-
    check_goal(Unit, program, Goal).
check_query(trusted, Unit, Goal) :-
    check_own_calls(Unit, program, Goal).

import_engine(Unit) :-
    unit_property(Unit, program),
    !.
import_engine(Unit) :-
    load_engine,
    module_property(kbengine, exports(Exports)),
    forall(( member(Name/Arity, Exports),
             functor(Goal, Name, Arity),
             \+ unit_defines(Unit, Goal)
           ),
           Unit:import(kbengine:Name/Arity)),
    set_unit_property(Unit, program).

load_engine :-
    module_property(kbengine, file(_)),
    !.
load_engine :-
    module_property(kb_queries, file(Here)),
    absolute_file_name(kbengine, File, [relative_to(Here), extensions([pl]), access(read)]),
    use_module(File, []).

event(Goal, Template, Event) :-
    allow_big_integers,
    catch(( call(Goal), Event = solution(Template) ), Ball, fault(Ball, Event)).

%   In SWI-Prolog 9.2 a new engine refuses integers of more than 1,000 bytes. The memory limit
%   still bounds them.

allow_big_integers :-
    current_prolog_flag(version, Version),
    ( Version >= 90200 -> set_prolog_flag(max_integer_size, infinite) ; true ).

%!  next_event(+Id, -Event) is det.
%
%   Run the query until its next Event: solution(Template), `exhausted`, kb_error(Problem, Place),
%   or one that awaits resume_query/3: host(Request) or theory(Name).

next_event(Id, Event) :-
    query(Id, Engine),
    !,
    ( engine_next(Engine, Next) -> Event = Next ; Event = exhausted ).

%!  resume_query(+Id, +Reply, -Event) is det.
%
%   Give a waiting query its Reply, and run it until its next Event.

resume_query(Id, Reply, Event) :-
    query(Id, Engine),
    !,
    engine_post(Engine, Reply),
    next_event(Id, Event).

%!  close_query(+Id) is det.
%
%   Free the query, if it is open.

close_query(Id) :-
    forall(retract(query(Id, Engine)), catch(engine_destroy(Engine), _, true)).
