:- module(kb_memory,
          [ memory/2,                   % +Goal, +Site
            keep_globals/1,             % +Site
            keeping_globals/1,          % :Goal
            forget_globals/0
          ]).
:- use_module(library(error), [existence_error/2, must_be/2]).
:- use_module(library(lists), [last/2, member/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module('../worker/hiding', [visible_clause/4]).
:- use_module('../worker/host', [owner/3]).
:- use_module('../worker/units', [unit_defines/2]).
:- use_module(database, [discard/2, keep/4]).

:- meta_predicate keeping_globals(0).

/** <module> Global variables, flags and records, each unit's apart

Flags, the counters of gensym/2 and records are facts with reserved names, so they last as long as
what is asserted with them. A global variable lasts for one query, or one row.
*/

:- thread_local global/1.               % Name

%!  memory(+Goal, +Site) is nondet.
%
%   Goal is one of these built-ins, and is true at Site.

memory(b_setval(Key, Value), Site) :-
    global_name(Site, Key, Name),
    b_setval(Name, Value).
memory(nb_setval(Key, Value), Site) :-
    global_name(Site, Key, Name),
    ( global(Name) -> true ; assertz(global(Name)) ),
    nb_setval(Name, Value).
memory(b_getval(Key, Value), Site) :-
    memory(nb_getval(Key, Value), Site).
memory(nb_getval(Key, Value), Site) :-
    ( memory(nb_current(Key, Found), Site) -> Value = Found ; existence_error(variable, Key) ).
memory(nb_current(Key, Value), Site) :-
    global_name(Site, Key, Name),
    nb_current(Name, Value).
memory(nb_delete(Key), Site) :-
    global_name(Site, Key, Name),
    nb_delete(Name).
memory(get_flag(Key, Value), Site) :-
    flag_value(Site, Key, _, Value, _).
memory(set_flag(Key, Value), Site) :-
    must_be(atomic, Value),
    flag_value(Site, Key, Unit, _, References),
    forall(member(Reference, References), discard(Unit, Reference)),
    keep(Unit, last, '$kb_flag'(Key, Value), _).
memory(flag(Key, Old, New), Site) :-
    memory(get_flag(Key, Old), Site),
    ( atom(New) -> Value = New ; Value is New ),
    memory(set_flag(Key, Value), Site).
memory(gensym(Base, Atom), Site) :-
    must_be(atomic, Base),
    memory(flag(gensym(Base), Last, Last + 1), Site),
    Count is Last + 1,
    atom_concat(Base, Count, Atom).
memory(reset_gensym(Base), Site) :-
    memory(set_flag(gensym(Base), 0), Site).
memory(reset_gensym, Site) :-
    forall(kept(Site, '$kb_flag'(gensym(_), _), Unit, Reference), discard(Unit, Reference)).
memory(recorda(Key, Term), Site) :-
    record(Site, first, Key, Term, _).
memory(recordz(Key, Term), Site) :-
    record(Site, last, Key, Term, _).
memory(recorda(Key, Term, Reference), Site) :-
    record(Site, first, Key, Term, Reference).
memory(recordz(Key, Term, Reference), Site) :-
    record(Site, last, Key, Term, Reference).
memory(recorded(Key, Term), Site) :-
    kept(Site, '$kb_record'(Key, Term), _, _).
memory(recorded(Key, Term, Reference), Site) :-
    kept(Site, '$kb_record'(Key, Term), _, Found),
    Reference = Found.

global_name(Site, Key, Name) :-
    must_be(atom, Key),
    owner(Site, '$kb_memory', Unit),
    atomic_list_concat([Unit, Key], ' ', Name),
    (   \+ global(Name), kept(Site, '$kb_flag'(global(Key), Value), _, _)
    ->  assertz(global(Name)),
        nb_setval(Name, Value)
    ;   true
    ).

%!  keep_globals(+Site) is det.
%
%   Later queries start with the values that the global variables now have at Site.

keep_globals(Site) :-
    owner(Site, '$kb_memory', Unit),
    atom_concat(Unit, ' ', Prefix),
    forall(( global(Name), atom_concat(Prefix, Key, Name) ), keep_global(Site, Unit, Key, Name)).

keep_global(Site, Unit, Key, Name) :-
    findall('$kb_flag'(global(Key), Value), nb_current(Name, Value), Facts),
    (   kept(Site, '$kb_flag'(global(Key), Old), _, _), Facts =@= ['$kb_flag'(global(Key), Old)]
    ->  true
    ;   forall(kept(Site, '$kb_flag'(global(Key), _), _, Reference), discard(Unit, Reference)),
        forall(member(Fact, Facts), keep(Unit, last, Fact, _))
    ).

flag_value(Site, Key, Unit, Value, References) :-
    must_be(ground, Key),
    owner(Site, '$kb_memory', Unit),
    findall(Reference-Held, kept(Site, '$kb_flag'(Key, Held), _, Reference), Pairs),
    pairs_keys_values(Pairs, References, Values),
    ( last(Values, Last) -> Value = Last ; Value = 0 ).

record(Site, End, Key, Term, Reference) :-
    must_be(nonvar, Key),
    owner(Site, '$kb_memory', Unit),
    keep(Unit, End, '$kb_record'(Key, Term), Kept),
    Reference = Kept.

kept(Site, Fact, Unit, Reference) :-
    owner(Site, '$kb_memory', Unit),
    unit_defines(Unit, Fact),
    visible_clause(Unit, Fact, true, Reference).

%!  keeping_globals(:Goal) is semidet.
%
%   Call Goal once, and then give the units' global variables the values that they had. Call it
%   inside snapshot/1, which would lose the names of new ones.

keeping_globals(Goal) :-
    findall(Name-Value, ( global(Name), nb_current(Name, Value) ), Pairs),
    call_cleanup(once(Goal),
                 (   delete_globals,
                     forall(member(Name-Value, Pairs), nb_setval(Name, Value))
                 )).

%!  forget_globals is det.
%
%   The units have no global variables in this engine.

forget_globals :-
    retractall(global(_)),
    delete_globals.

%   global/1 misses those that were set inside snapshot/1. Only the names of units' hold a space.

delete_globals :-
    findall(Name, ( nb_current(Name, _), sub_atom(Name, _, _, _, ' ') ), Names),
    forall(member(Name, Names), nb_delete(Name)).
