:- module(kb_settings,
          [ unit_flag/3,                % ?Flag, ?Default, ?Type
            idle_flag/1,                % ?Prefix
            under_settings/2,           % +Unit, :Goal
            apply_settings/0,
            without_settings/1,         % :Goal
            reset_settings/0,
            note_settings/1             % +Unit
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(units).

:- meta_predicate
    under_settings(+, 0),
    without_settings(0).

/** <module> The flags and operators of the unit that is running

SWI-Prolog keeps flags for a whole engine, and write/1 and term_to_atom/2 know only the operators of
the module `user`. So both are switched whenever a query enters a unit or leaves it. No unit inherits
from `user`. What is in force is kept in a record, which snapshot/1 leaves alone and all engines see.
So the next query lifts what one has left behind, however that one ended.
*/

%!  unit_flag(?Flag, ?Default, ?Type) is nondet.
%
%   Each unit has its own value of Flag, of this Type of must_be/2.

unit_flag(answer_write_options, [quoted(true), portray(true), spacing(next_argument)], list).
unit_flag(back_quotes,          codes,  oneof([codes, chars, string, symbol_char])).
unit_flag(double_quotes,        string, oneof([string, codes, chars, atom])).
unit_flag(occurs_check,         false,  oneof([false, true, error])).
unit_flag(prefer_rationals,     false,  boolean).
unit_flag(unknown,              error,  oneof([error, fail, warning])).

%!  idle_flag(?Prefix) is nondet.
%
%   A flag whose name starts with Prefix changes no answer, so setting it need do nothing.

idle_flag(Prefix) :-
    member(Prefix, [ answer_, color_, debug, encoding, gc, generate_debug_info, history, last_call_,
                     optimise, singleton, stack_limit, table_space, toplevel_, verbose, warn_ ]).

%!  under_settings(+Unit, :Goal) is nondet.
%
%   Call Goal with the settings of Unit alone. Those of the program add to the ones in force.

under_settings(Unit, Goal) :-
    running(Outside),
    ( unit_property(Unit, program) -> Inside = [Unit|Outside] ; Inside = [Unit] ),
    switch(Inside, Outside),
    setup_call_catcher_cleanup(true, Goal, How, left(How, Outside)),
    ( How == exit -> !, run_as(Outside) ; switch(Outside, Inside) ).

left(How, Outside) :-
    ( How = exception(_) -> run_as(Outside) ; true ).

switch(Forwards, Backwards) :-
    ( run_as(Forwards) ; run_as(Backwards), fail ).

running(Units) :-
    ( nb_current(kb_running, Found) -> Units = Found ; Units = [] ).

run_as(Units) :-
    nb_setval(kb_running, Units),
    apply_settings.

%!  apply_settings is det.
%!  reset_settings is det.
%
%   Put in force the settings that the running units now have; or those of no unit.

apply_settings :-
    running(Units),
    settings(Units, Wanted),
    apply(Wanted).

reset_settings :-
    run_as([]).

settings([], []).
settings([Unit|Units], Settings) :-
    settings(Units, Earlier),
    (   unit_property(Unit, settings(Own))
    ->  append(Earlier, Own, Settings)
    ;   Settings = Earlier
    ).

apply(Wanted) :-
    ( recorded(kb_applied, Applied, Record) -> true ; Applied = [] ),
    (   Applied == Wanted
    ->  true
    ;   sig_atomic(( forall(member(Each, Applied), unset(Each)),
                     recorda(kb_applied, Wanted),
                     ( var(Record) -> true ; erase(Record) ),
                     forall(member(Each, Wanted), set(Each))
                   ))
    ).

%   The guard raises the error for an undefined predicate, and so it alone obeys `unknown`.

set(flag(Flag, Value)) :-
    ( Flag == unknown -> true ; set_prolog_flag(user:Flag, Value) ).
set(op(Priority, Type, Name)) :-
    op(Priority, Type, user:Name).

unset(flag(Flag, _)) :-
    unit_flag(Flag, Default, _),
    set(flag(Flag, Default)).
unset(op(_, Type, Name)) :-
    op(0, Type, user:Name),
    forall(current_op(Priority, Usual, system:Name), op(Priority, Usual, user:Name)).

%!  without_settings(:Goal) is det.
%
%   Goal works for all units, or hands control to the host, so that another query may run.

without_settings(Goal) :-
    apply([]),
    call(Goal),
    apply_settings.

%!  note_settings(+Unit) is det.
%
%   The operators or the flags of Unit have changed.

note_settings(Unit) :-
    findall(Setting, setting(Unit, Setting), Settings),
    forget_property(Unit, settings(_)),
    ( Settings == [] -> true ; set_unit_property(Unit, settings(Settings)) ).

setting(Unit, flag(Flag, Value)) :-
    unit_property(Unit, flag(Flag, Value)).
setting(Unit, op(0, Type, Name)) :-
    current_op(Priority, Type, system:Name),
    \+ current_op(Priority, Type, Unit:Name).
setting(Unit, op(Priority, Type, Name)) :-
    current_op(Priority, Type, Unit:Name),
    \+ current_op(Priority, Type, system:Name).
