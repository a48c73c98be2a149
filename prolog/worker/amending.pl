:- module(kb_amending,
          [ amend_unit/3                % +Unit, +Orders, -Lost
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(clauses, [make_dynamic/2]).
:- use_module(declarations, [declare/2]).
:- use_module(hiding).
:- use_module(journal, [undefine/2, undo_changes/2]).
:- use_module(loading, [add_sentence/4]).
:- use_module(records).
:- use_module(tables, [note_change/2, set_tables/2]).
:- use_module(units).

/** <module> Keeping a unit in step with the host
*/

%!  amend_unit(+Unit, +Orders, -Lost) is semidet.
%
%   Undo the changes that the host never took, and carry out its Orders:
%
%     - first(Sentence), last(Sentence), records(Name, FirstId, Rows): add clauses;
%     - erase(Id), hide(Id): remove a clause, for good or not;
%     - restore(Id, Indicator): undo a removal;
%     - clear(Indicator), undefine(Indicator): empty a predicate, or do away with it;
%     - declare(Declaration); tables(Tables), as for set_tables/2; top(Source), as for line/3.
%
%   Lost lists the predicates that lack a clause which could not come back. Fails if Unit must be
%   loaded anew instead.

amend_unit(Unit, Orders, Lost) :-
    allow_hiding,
    undo_changes(Unit, Earlier),
    catch(phrase(foldl(obey(Unit), Orders), Every, Earlier), _, fail),
    sort(Every, Lost).

obey(Unit, Order) -->
    (   { Order = restore(Id, Indicator) }
    ->  (   { id_clause(Unit, Id, Reference), show_clause(Reference) }
        ->  { note_fact(Unit, Indicator) }
        ;   [Indicator]
        )
    ;   { order(Order, Unit) }
    ).

order(first(Sentence), Unit) :-
    add(Unit, first, Sentence).
order(last(Sentence), Unit) :-
    add(Unit, last, Sentence).
order(records(Name, FirstId, Rows), Unit) :-
    add_records(Unit, Name, FirstId, Rows),
    Rows = [Row|_],
    length(Row, Arity),
    note_fact(Unit, Name/Arity).
order(erase(Id), Unit) :-
    forall(present(Unit, Id, Reference), erase_clause(Reference)),
    retractall(clause_names(Id, Unit, _)),
    retractall(origin(_, Unit, Id, _)).
order(hide(Id), Unit) :-
    forall(present(Unit, Id, Reference), hide_clause(Unit, Reference)).
order(clear(Indicator), Unit) :-
    Indicator = Name/Arity,
    functor(Head, Name, Arity),
    make_dynamic(Unit, Head),
    forget_hidden(Unit, Indicator),
    forget_records(Unit, Indicator),
    retractall(Unit:Head),
    forall(( origin(Reference, Unit, Id, _), clause_property(Reference, erased) ),
           retractall(origin(_, Unit, Id, _))),
    note_fact(Unit, Indicator).
order(undefine(Indicator), Unit) :-
    undefine(Unit, Indicator).
order(declare(Declaration), Unit) :-
    declare(Unit, Declaration).
order(tables(Tables), Unit) :-
    set_tables(Unit, Tables).
order(top(Source), Unit) :-
    forget_property(Unit, top(_)),
    set_unit_property(Unit, top(Source)).

%   A clause that comes back with its layer may still be there, hidden.

add(Unit, End, Sentence) :-
    Sentence = numbered(_, _, Id),
    ( origin(_, Unit, Id, _) -> order(erase(Id), Unit) ; true ),
    add_sentence(Unit, End, Sentence, Clause),
    note_change(Unit, Clause).

%   present(+Unit, +Id, -Reference): the clause is there, and is about to go.

present(Unit, Id, Reference) :-
    id_clause(Unit, Id, Reference),
    \+ clause_property(Reference, erased),
    clause_property(Reference, predicate(_:Indicator)),
    note_fact(Unit, Indicator).

note_fact(Unit, Name/Arity) :-
    functor(Head, Name, Arity),
    note_change(Unit, (Head :- true)).
