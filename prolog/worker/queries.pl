:- module(kb_queries,
          [ open_query/5,               % +Id, +Unit, +Home, +Task, +Template
            is_open_query/1,            % +Id
            next_events/5,              % +Id, +Reply, +Units, +Wanted, -Events
            close_query/1,              % +Id
            free_units/1                % +Units
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(wfs), [call_delays/2]).
:- use_module('../explaining/ports', [ports/3]).
:- use_module('../explaining/why', [explanation/4, worded/2]).
:- use_module('../sandbox/guard', [ask_unit/2]).
:- use_module('../sandbox/memory', [forget_globals/0]).
:- use_module('../sandbox/testing', [test_step/4]).
:- use_module(assuming, [assume/2]).
:- use_module(bounds, [bounded/2, seeded/2]).
:- use_module(dialogues, [played/3]).
:- use_module(directives, [load_step/4]).
:- use_module(faults, [check_refusals/0, fault/2, forget_faults/0]).
:- use_module(hiding, [allow_hiding/0]).
:- use_module(host, [ exchange/2, loaded_home/1, set_home/1, theory_unit/2,
                      under_home_settings/1 ]).
:- use_module(journal, [has_changes/1, take_changes/2]).
:- use_module(loading, [drop_unit/1]).
:- use_module(loops, [note_asked/2]).
:- use_module(settings, [reset_settings/0, under_settings/2]).
:- use_module(tables).
:- use_module(units, [unguarded/2, unit_property/2]).
:- autoload('../explaining/needs', [smallest_needs/5]).
:- autoload('../explaining/search_tree', [searched/3]).

/** <module> Open queries, each in an engine of its own

Where tables can last, the engine of a query that has ended is kept for the next.
*/

:- dynamic
    query/2,                            % Id, Engine
    spare/1,                            % Engine
    doomed/1.                           % Unit

%!  open_query(+Id, +Unit, +Home, +Task, +Template) is det.
%
%   Prepare to do Task in Unit. Home is as for set_home/1. Task is one of:
%
%     - ask(Goal);
%     - traced(How, Goal), where How is ports(Mode) or search(Steps), as for ports/3 and searched/3;
%     - why(Goal, Truth-Proof), with Proof as worded/2 gives it;
%     - needs(Opening, Goal, why(Truth-Proof, Needs, Extent)), which adds smallest_needs/5 to that;
%     - play(Scripts, Transcripts), as for played/3, or play(load(Seconds, Steps), Ending), as for
%       load_step/4, or play(test(At, Step), Event), as for test_step/4;
%     - assuming(Where, Assumptions, Task), where Where is `here` or in(Name), as for assume/2;
%     - needing(Names, Task), which first loads those knowledge bases;
%     - seeded(Seed, Task) or bounded(Inferences, Task), as in bounds.pl.

open_query(Id, Unit, Home, Task, Template) :-
    (   retract(spare(Engine))
    ->  true
    ;   current_prolog_flag(stack_limit, Limit),
        engine_create(Event, ( allow_big_integers, repeat, last_event(Event) ), Engine,
                      [stack_limit(Limit)])
    ),
    assertz(query(Id, Engine)),
    allow_hiding,
    engine_post(Engine, job(Unit, Home, Task, Template), ready).

last_event(ended(Event, Fitness)) :-
    engine_fetch(job(Unit, Home, Task, Template)),
    exchange(ready, _),
    catch((   drop_fleeting_tables,
              drop_stale_tables,
              set_home(Home),
              ignore(( solution(Unit, Task, Template, Solution), exchange(Solution, stop) )),
              check_refusals,
              Event = exhausted
          ),
          Ball,
          ( reset_settings, fault(Ball, Event) )),
    reset_settings,
    fitness(Event, Fitness).

fitness(Event, Fitness) :-
    (   has_lasting_tables,
        Event \= kb_error(limit(_, _), _),
        \+ nb_current(kb_seeded, true),
        statistics(table_space_used, Used),
        current_prolog_flag(table_space, Most),
        Used < Most / 2
    ->  forget_globals,
        forget_faults,
        trim_stacks,
        Fitness = fit
    ;   Fitness = spent
    ).

solution(Unit, Task, Template, solution(Values, Constraints, Truth, Rest)) :-
    call_cleanup(call_delays(perform(Task, Unit), Delays), Done = true),
    check_refusals,
    ( acyclic_term(Template) -> true ; throw(kb_error(cyclic, nowhere)) ),
    copy_term(Template, Values, Goals),
    maplist(constraint, Goals, Constraints),
    ( Delays == true -> Truth = true ; Truth = undefined ),
    ( Done == true -> Rest = none ; Rest = more ).

perform(ask(Goal), Unit) :-
    ( loaded_home(Home) -> note_asked([Unit, Home], Goal) ; note_asked([Unit], Goal) ),
    under_home_settings(ask_unit(site(Unit, top), Goal)).
perform(traced(How, Goal), Unit) :-
    ( How = ports(Mode) -> Trace = ports(Mode) ; How = search(Steps), Trace = searched(Steps) ),
    under_home_settings(under_settings(Unit, call(Trace, site(Unit, top), Goal))).
perform(assuming(Where, Assumptions, Task), Unit) :-
    ( Where = in(Name) -> theory_unit(Name, Subject) ; Subject = Unit ),
    assume(Subject, Assumptions),
    perform(Task, Unit).
perform(needing(Names, Task), Unit) :-
    maplist(theory_unit, Names, _),
    perform(Task, Unit).
perform(seeded(Seed, Task), Unit) :-
    seeded(Seed, perform(Task, Unit)).
perform(bounded(Inferences, Task), Unit) :-
    bounded(Inferences, perform(Task, Unit)).
perform(play(load(Seconds, Steps), Ending), Unit) :-
    !,
    load_step(Unit, Seconds, Steps, Ending).
perform(play(test(At, Step), Event), Unit) :-
    !,
    test_step(Unit, At, Step, Event).
perform(play(Scripts, Transcripts), Unit) :-
    played(Unit, Scripts, Transcripts).
perform(needs(Opening, Goal, why(Why, Needs, Extent)), Unit) :-
    smallest_needs(Unit, Opening, Goal, Needs, Extent),
    perform(why(Goal, Why), Unit).
perform(why(Goal, Truth-Reply), Unit) :-
    explanation(Unit, Goal, Truth, Proof),
    under_settings(Unit, worded(Proof, Reply)).

constraint(Goal, Constraint) :-
    unguarded(Goal, Written),
    strip_module(Written, _, Constraint).

%   In SWI-Prolog 9.2 a new engine refuses integers of more than 1,000 bytes. The memory limit
%   still bounds them.

allow_big_integers :-
    current_prolog_flag(version, Version),
    ( Version >= 90200 -> set_prolog_flag(max_integer_size, infinite) ; true ).

%!  is_open_query(+Id) is semidet.
%
%   The query has been opened, and has not ended.

is_open_query(Id) :-
    once(query(Id, _)).

%!  next_events(+Id, +Reply, +Units, +Wanted, -Events) is det.
%
%   Give the query the Reply to its last event, or `go` at first, and run it on. It stops for good
%   at the Reply `stop`, or after Wanted solutions. If Wanted is `one`, it waits after the next.
%
%   Events is events(Solutions, Last, Changes). Each solution is solution(Values, Constraints, Truth,
%   Rest), where Truth is `true` or `undefined`, and Rest is `none` or `more`. Last is:
%
%     - `more`: it waits after a solution, as it also does if that changed a unit or took long;
%     - host(Request), theory(Name) or `read`, as host.pl describes, or traced(Event);
%     - `exhausted`, and then the query is closed;
%     - kb_error(Problem, Place), likewise. The changes since the last event stay in the journal.
%
%   Changes holds Unit-List for each of its Units that it has changed on the way.

next_events(Id, Reply, Units, Wanted, events(Solutions, Last, Changes)) :-
    once(query(Id, Engine)),
    get_time(Now),
    Pause is Now + 0.02,
    events(run(Id, Engine, Units, Pause), Reply, Wanted, Solutions, Last),
    (   Last = kb_error(_, _)
    ->  Changes = []
    ;   findall(Unit-List, ( member(Unit, Units), has_changes(Unit), take_changes(Unit, List) ),
                Changes)
    ).

events(Run, Reply, Wanted, Solutions, Last) :-
    Run = run(Id, Engine, Units, Pause),
    engine_post(Engine, Reply, Event),
    (   Event = ended(Last, Fitness)
    ->  Solutions = [],
        retire(Id, Engine, Fitness, Units)
    ;   Event \= solution(_, _, _, _)
    ->  Solutions = [],
        Last = Event
    ;   Solutions = [Event|Rest],
        (   arg(4, Event, none)
        ->  events(Run, stop, 0, Rest, Last)
        ;   ( Wanted == one ; member(Unit, Units), has_changes(Unit) ; get_time(Now), Now > Pause )
        ->  Rest = [],
            Last = more
        ;   Left is Wanted - 1,
            ( Left =:= 0 -> Next = stop ; Next = go ),
            events(Run, Next, Left, Rest, Last)
        )
    ).

%   Trusted rules may have left anything in an engine.

retire(Id, Engine, Fitness, Units) :-
    retract(query(Id, Engine)),
    !,
    (   Fitness == fit, \+ spare(_), \+ ( member(Unit, Units), unit_property(Unit, trusted) )
    ->  assertz(spare(Engine))
    ;   engine_destroy(Engine)
    ).

%!  close_query(+Id) is det.
%
%   Free a query that was given up. A signal that was meant for it may wait in the spare engine.

close_query(Id) :-
    forall(( retract(query(Id, Engine)) ; retract(spare(Engine)) ),
           catch(engine_destroy(Engine), _, true)).

%!  free_units(+Units) is det.
%
%   Drop Units, which no query uses. One with tables waits until no engine can hold any of them.

free_units(Units) :-
    forall(member(Unit, Units), ( has_tables(Unit) -> assertz(doomed(Unit)) ; drop_unit(Unit) )),
    (   doomed(_), \+ query(_, _)
    ->  forall(retract(spare(Engine)), engine_destroy(Engine)),
        forall(retract(doomed(Unit)), drop_unit(Unit))
    ;   true
    ).
