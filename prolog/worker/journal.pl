:- module(kb_journal,
          [ add_clause/5,               % +Unit, +End, +Term, +Guarded, -Reference
            remove_clause/3,            % +Unit, +Reference, +Written
            declaring/3,                % +Unit, +Change, :Goal
            claim/3,                    % +Site, +Head, -Unit
            has_changes/1,              % +Unit
            take_changes/2,             % +Unit, -Changes
            undo_changes/2,             % +Unit, -Lost
            undefine/2,                 % +Unit, +Indicator
            forget_changes/1,           % +Unit
            number_clauses_from/1       % +Id
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(clauses, [clause_indicator/2, is_reserved/1, make_dynamic/2, put_clause/3]).
:- use_module(faults, [refuse/2]).
:- use_module(goals, [goal_indicator/2]).
:- use_module(hiding).
:- use_module(host, [forget_layers/1, owner/3]).
:- use_module(records, [clause_id/3, forget_records/2]).
:- use_module(tables, [note_change/2]).
:- use_module(units).

:- meta_predicate declaring(+, +, 0).

/** <module> What goals have changed, until the host takes it or it is undone

The host holds the clauses of each knowledge base, and a unit is only a replica. A clause that is
added and removed between two events leaves no trace. The journal is made of clauses, so snapshot/1
undoes it along with what it records. It undoes no declaration, so each of those is also recorded
apart, to be found out. A decision unit keeps no journal.
*/

:- dynamic
    declared/2,                         % Unit, Change
    removed/4,                          % Unit, Id, Reference, Clause
    added/4.                            % Reference, Unit, End, Term

%!  add_clause(+Unit, +End, +Term, +Guarded, -Reference) is det.
%!  remove_clause(+Unit, +Reference, +Written) is semidet.
%
%   A goal adds Term, which Unit holds as Guarded; or it removes the clause that was so Written.
%   No signal can come between the change and its entry in the journal.

add_clause(Unit, End, Term, Guarded, Reference) :-
    (   unit_property(Unit, decision)
    ->  put_clause(End, Guarded, Reference)
    ;   Guarded = _:Clause,
        sig_atomic(( prepare_for(Unit, Clause),
                     put_clause(End, Guarded, Reference),
                     assertz(added(Reference, Unit, End, Term)),
                     changed(Unit, Clause)
                   ))
    ).

remove_clause(Unit, Reference, Written) :-
    (   unit_property(Unit, decision)
    ->  erase_clause(Reference)
    ;   \+ removed(_, _, Reference, _),
        sig_atomic(( take_out(Unit, Reference, Written), changed(Unit, Written) ))
    ).

take_out(Unit, Reference, Written) :-
    (   retract(added(Reference, _, _, _))
    ->  erase_clause(Reference)
    ;   clause_id(Unit, Reference, Id)
    ->  hide_clause(Unit, Reference),
        assertz(removed(Unit, Id, Reference, Written))
    ;   erase_clause(Reference)             % trusted rules have gone round the journal
    ).

changed(Unit, Clause) :-
    note_change(Unit, Clause),
    forget_layers(Unit).

%!  declaring(+Unit, +Change, :Goal) is semidet.
%
%   Goal makes a Change to Unit: declare(Declaration), or touch(Indicator) for a new predicate,
%   which stays defined even with no clause. If Goal does not get to its end, it may have made part
%   of the Change, which is then found out as if snapshot/1 had undone it.

declaring(Unit, Change, Goal) :-
    (   unit_property(Unit, decision)
    ->  call(Goal)
    ;   recordz(kb_declared, Unit-Change),
        call(Goal),
        assertz(declared(Unit, Change)),
        forget_layers(Unit)
    ).

%!  claim(+Site, +Head, -Unit) is det.
%
%   Unit is where a goal at Site changes the predicate of Head, which is now dynamic there. Only
%   a directive, a test, and the goals of a unit that needs_dynamic are held to what is static.

claim(Site, Head, Unit) :-
    owner(Site, Head, Unit),
    goal_indicator(Head, Name/Arity),
    (   is_held_to_static(Unit), unit_property(Unit, static(Name, Arity))
    ->  throw(error(permission_error(modify, static_procedure, Name/Arity), in_file))
    ;   unit_property(Unit, claimed(Name, Arity))
    ->  true
    ;   is_reserved(Head)
    ->  refuse(Site, Head)
    ;   unit_defines(Unit, Head), \+ recorded(kb_declared, Unit-touch(Name/Arity))
    ->  make_dynamic(Unit, Head),
        set_unit_property(Unit, claimed(Name, Arity))
    ;   declaring(Unit, touch(Name/Arity), make_dynamic(Unit, Head)),
        set_unit_property(Unit, claimed(Name, Arity))
    ).

is_held_to_static(Unit) :-
    (   nb_current(kb_in_directive, Flag), Flag \== []
    ->  Flag == true
    ;   unit_property(Unit, needs_dynamic)
    ).

%!  has_changes(+Unit) is semidet.
%
%   Unit differs from what the host takes it to be.

has_changes(Unit) :-
    once(( added(_, Unit, _, _) ; removed(Unit, _, _, _) ; recorded(kb_declared, Unit-_) )).

%!  take_changes(+Unit, -Changes) is det.
%
%   Changes are those of declaring/3, remove(Id, Clause), first(Id, Term) and last(Id, Term).
%   They hold `spoilt` if Unit has a declaration that snapshot/1 should have undone.

take_changes(Unit, Changes) :-
    findall(Change, taken(Unit, Change), Changes).

taken(Unit, spoilt) :-
    \+ undo_declarations(Unit).
taken(Unit, Change) :-
    retract(declared(Unit, Change)).
taken(Unit, remove(Id, Clause)) :-
    retract(removed(Unit, Id, _, Clause)).
taken(Unit, Change) :-
    retract(added(Reference, Unit, End, Term)),
    flag(kb_clause_id, Id, Id + 1),
    assertz(origin(Reference, Unit, Id, 0)),
    Change =.. [End, Id, Term].

%   Undo the declarations that the journal no longer has. Fails if one cannot be undone.

undo_declarations(Unit) :-
    findall(Change,
            (   recorded(kb_declared, Unit-Change, Record),
                erase(Record),
                \+ declared(Unit, Change)
            ),
            Forgotten),
    forall(member(Change, Forgotten), ( Change = touch(Indicator), undefine(Unit, Indicator) )).

%!  undo_changes(+Unit, -Lost) is semidet.
%
%   Undo what the host has not taken. Lost lists the predicates that it must define anew. Fails if
%   Unit must be loaded anew.

undo_changes(Unit, Lost) :-
    forall(retract(added(Reference, Unit, _, _)), erase_clause(Reference)),
    findall(Indicator,
            (   retract(removed(Unit, _, Reference, Clause)),
                \+ show_clause(Reference),
                clause_indicator(Clause, Indicator)
            ),
            Every),
    sort(Every, Lost),
    retractall(declared(Unit, _)),
    undo_declarations(Unit).

%!  undefine(+Unit, +Indicator) is semidet.
%
%   Unit no longer has this predicate. Clauses may have been compiled to call it with no guard, so
%   this fails if such a call would then do anything but raise the usual error. It also fails for a
%   tabled one, which would lose its tabling.

undefine(Unit, Name/Arity) :-
    functor(Head, Name, Arity),
    \+ unknown_fails(Unit),
    \+ unit_property(Unit, program),
    \+ predicate_property(Unit:Head, tabled),
    predicate_property(kb_autoloaded:Head, implementation_module(kb_autoloaded)),
    unwrap(Unit, Name/Arity),
    forget_property(Unit, claimed(Name, Arity)),
    forget_records(Unit, Name/Arity),
    abolish(Unit:Name/Arity),
    note_change(Unit, (Head :- true)).

%!  forget_changes(+Unit) is det.
%
%   Empty the journal of Unit.

forget_changes(Unit) :-
    retractall(declared(Unit, _)),
    retractall(removed(Unit, _, _, _)),
    retractall(added(_, Unit, _, _)),
    forall(recorded(kb_declared, Unit-_, Record), erase(Record)).

%!  number_clauses_from(+Id) is det.
%
%   The clauses that goals add are known as Id, and the integers after it. All must be below 2^56.

number_clauses_from(Id) :-
    flag(kb_clause_id, _, Id).
