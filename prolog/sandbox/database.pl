:- module(kb_database,
          [ database_goal/1,            % +Goal
            database/2,                 % +Goal, +Site
            own_clause/4,               % +Unit, ?Head, ?Body, ?Reference
            written_body/2,             % +Guarded, -Body
            keep/4,                     % +Unit, +End, +Fact, -Reference
            discard/2                   % +Unit, +Reference
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [must_be/2, permission_error/3]).
:- use_module('../worker/clauses').
:- use_module('../worker/declarations', [declare/2, import_undefined/2]).
:- use_module('../worker/faults', [refuse/2, refuse_for/2]).
:- use_module('../worker/goals', [control/4, goal_indicator/2]).
:- use_module('../worker/hiding', [visible_clause/4]).
:- use_module('../worker/host', [owner/3]).
:- use_module('../worker/journal').
:- use_module('../worker/settings', [apply_settings/0, idle_flag/1, unit_flag/3]).
:- use_module('../worker/units').
:- use_module(guard, [guarded_clause//3]).
:- use_module(libraries, [library_predicate/2, safe_library/2]).

/** <module> The built-ins that read and change clauses

They reach the clauses of one unit only, show them as they were written, and leave a record of each
change in the journal. No predicate needs a `dynamic` declaration.
*/

%!  database_goal(+Goal) is semidet.
%
%   Goal is one that database/2 runs.

database_goal(Goal) :-
    \+ \+ clause(perform(Goal, _), _).

%!  database(+Goal, +Site) is nondet.
%
%   Goal is true at Site. Outside the sandbox, what names a module or a file is left to Prolog.

database(Goal, Site) :-
    Site = site(Unit, _),
    (   \+ is_foreign(Goal)
    ->  perform(Goal, Site)
    ;   unit_property(Unit, trusted)
    ->  call(Unit:Goal)
    ;   arg(1, Goal, Module:Head), Goal = clause(_, Body), is_library_code(Module, Head)
    ->  clause(Module:Head, Body)
    ;   refuse(Site, Goal)
    ).

is_foreign(Goal) :-
    arg(1, Goal, Term),
    nonvar(Term),
    (   Term = _:_
    ;   ( Term = (Head :- _) ; Term = Head/_ ), subsumes_term(_:_, Head)
    ;   functor(Goal, Name, _), memberchk(Name, [use_module, ensure_loaded]), Term \= library(_)
    ;   Goal = erase(_), blob(Term, record)
    ),
    !.

is_library_code(Module, Head) :-
    atom(Module),
    callable(Head),
    safe_library(_, Module),
    unit_defines(Module, Head),
    \+ predicate_property(Module:Head, dynamic).

perform(assert(Term), Site)             :- add(Site, last, Term, _).
perform(assertz(Term), Site)            :- add(Site, last, Term, _).
perform(asserta(Term), Site)            :- add(Site, first, Term, _).
perform(assert(Term, Reference), Site)  :- add(Site, last, Term, Reference).
perform(assertz(Term, Reference), Site) :- add(Site, last, Term, Reference).
perform(asserta(Term, Reference), Site) :- add(Site, first, Term, Reference).
perform(retract(Term), Site) :-
    checked_clause(Site, Term, Clause),
    Clause =.. [_, Head, Body],
    claim(Site, Head, Unit),
    own_clause(Unit, Head, Body, Reference),
    ignore(discard(Unit, Reference)).       % as in SWI-Prolog, it may have gone since the call
perform(retractall(Head), Site) :-
    checked_clause(Site, (Head :- _), _),
    claim(Site, Head, Unit),
    must_be_as_written(Unit, Head),
    forall(visible_clause(Unit, Head, _, Reference), ignore(discard(Unit, Reference))).
perform(abolish(Name/Arity), Site) :-
    functor(Head, Name, Arity),
    perform(retractall(Head), Site).
perform(abolish(Name, Arity), Site) :-
    perform(abolish(Name/Arity), Site).
perform(erase(Reference), Site) :-
    referred(Site, Reference, Unit, _),
    discard(Unit, Reference).
perform(clause(Head, Body), Site) :-
    perform(clause(Head, Body, _), Site).
perform(clause(Head, Body, Reference), Site) :-
    ( var(Reference) -> must_be(callable, Head) ; referred(Site, Reference, _, Head) ),
    owner(Site, Head, Unit),
    (   unit_defines(Unit, Head)
    ->  own_clause(Unit, Head, Body, Reference)
    ;   library_predicate(Head, Module)
    ->  (   is_library_code(Module, Head)
        ->  clause(kb_autoloaded:Head, Body)
        ;   goal_indicator(Head, Indicator),
            permission_error(access, private_procedure, Indicator)
        )
    ).
perform(dynamic(Predicates), Site) :-
    declared(Site, dynamic(Predicates)).
perform(op(Priority, Type, Names), Site) :-
    declared(Site, op(Priority, Type, Names)).
perform(set_prolog_flag(Flag, Value), Site) :-
    must_be(atom, Flag),
    arg(1, Site, Unit),
    (   unit_flag(Flag, _, Type), \+ unit_property(Unit, decision)
    ->  must_be(Type, Value),
        must_be(ground, Value),
        declared(Site, set_prolog_flag(Flag, Value))
    ;   unit_property(Unit, trusted)
    ->  set_prolog_flag(Flag, Value)
    ;   idle_flag(Prefix), sub_atom(Flag, 0, _, _, Prefix)
    ->  true
    ;   refuse_for(Site, forbidden(set_prolog_flag(Flag, Value)))
    ).
perform(ensure_loaded(Library), Site) :-
    declared(Site, use_module(Library)).
perform(use_module(Library), Site) :-
    declared(Site, use_module(Library)).
perform(use_module(Library, Wanted), Site) :-
    declared(Site, use_module(Library, Wanted)).

add(Site, End, Term, Reference) :-
    checked_clause(Site, Term, Clause),
    arg(1, Clause, Head),
    claim(Site, Head, Unit),
    guarded_clause(site(Unit, 0), Clause, Guarded, _, []),
    add_clause(Unit, End, Term, Guarded, Added),
    Reference = Added.

checked_clause(Site, Term, Clause) :-
    catch(normal_clause(Term, Clause), kb_error(Problem, _), bad_clause(Problem, Site)).

bad_clause(Problem, Site) :-
    arg(1, Problem, Head),
    must_be(callable, Head),
    refuse_for(Site, Problem).

referred(Site, Reference, Unit, Head) :-
    clause_property(Reference, predicate(Unit:Name/Arity)),
    functor(Head, Name, Arity),
    (   ( arg(1, Site, Unit) ; owner(Site, Head, Unit) ),
        ( Name == '$kb_record' ; \+ is_reserved(Head) )
    ->  true
    ;   refuse(Site, erase(Reference))
    ).

%!  own_clause(+Unit, +Head, ?Body, ?Reference) is nondet.
%
%   As clause/3 for a predicate of Unit, with Body as it was written.

own_clause(Unit, Head, Body, Reference) :-
    must_be_as_written(Unit, Head),
    (   Body == true
    ->  visible_clause(Unit, Head, true, Reference)
    ;   visible_clause(Unit, Head, Guarded, Reference),
        ( Guarded \== true, unit_property(Unit, decision) -> refuse_rules(Unit, Head) ; true ),
        written_body(Guarded, Written),
        Body = Written
    ).

%!  written_body(+Guarded, -Body) is det.
%
%   Body is Guarded as it was written. A goal that was a variable keeps its cuts, and its if-then,
%   to itself.

written_body(Guarded, Body) :-
    (   control(Guarded, Parts, Body, WrittenParts), Guarded \= _^_
    ->  maplist(written_body, Parts, WrittenParts)
    ;   unguarded(Guarded, Goal),
        (   Guarded = kb_guard:late(_, _), ( var(Goal) ; Goal == ! ; control(Goal, _, _, _) )
        ->  Body = call(Goal)
        ;   Body = Goal
        )
    ).

%   In a decision unit even a fact may have become a rule, unless a clause names it as data.

must_be_as_written(Unit, Head) :-
    (   unit_property(Unit, decision),
        goal_indicator(Head, Indicator),
        \+ unit_property(Unit, stored(Indicator)),
        \+ predicate_property(Unit:Head, number_of_rules(0))
    ->  refuse_rules(Unit, Head)
    ;   true
    ).

refuse_rules(Unit, Head) :-
    goal_indicator(Head, Indicator),
    refuse_for(site(Unit, 0), inspects(Indicator)).

%!  keep(+Unit, +End, +Fact, -Reference) is det.
%!  discard(+Unit, +Reference) is semidet.
%
%   Add a Fact with a reserved name, or remove any clause that is still there, and tell the journal.

keep(Unit, End, Fact, Reference) :-
    make_dynamic(Unit, Fact),
    add_clause(Unit, End, Fact, Unit:(Fact :- true), Reference).

discard(Unit, Reference) :-
    clause(Qualified, _, Reference),
    strip_module(Qualified, _, Head),
    once(visible_clause(Unit, Head, Guarded, Reference)),
    written_body(Guarded, Body),
    remove_clause(Unit, Reference, (Head :- Body)).

declared(Site, Declaration) :-
    owner(Site, '$kb_declaration', Unit),
    (   declaring(Unit, declare(Declaration), honoured(Unit, Declaration))
    ->  apply_settings
    ;   refuse(Site, Declaration)
    ).

honoured(Unit, Declaration) :-
    (   functor(Declaration, use_module, _)
    ->  import_undefined(Unit, Declaration)
    ;   catch(declare(Unit, Declaration), kb_error(_, _), fail)
    ).
