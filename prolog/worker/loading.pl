:- module(kb_loading,
          [ load_unit/5,                % +Unit, +Properties, +Declarations, +Sentences, -Skipped
            add_sentence/4,             % +Unit, +End, +Sentence, -Clause
            drop_unit/1,                % +Unit
            assert_optimised/2          % +Clause, -Reference
          ]).
:- use_module(library(apply), [convlist/3, exclude/3, foldl/4, maplist/2, partition/4]).
:- use_module(library(lists), [member/2]).
:- use_module('../deciding/rewrite', [rewrite_clause/3, rewrite_context/3, stored_predicate/2]).
:- use_module('../sandbox/guard', [changed_head/3, goal_kind/3, guarded//3, guarded_clause//3]).
:- use_module('../sandbox/stand_ins', []).      % no unit is guarded without them
:- use_module(clauses).
:- use_module(declarations).
:- use_module(goals).
:- use_module(hiding, [forget_hidden/2, prepare_for/2]).
:- use_module(journal, [forget_changes/1]).
:- use_module(records, [forget_records/2]).
:- use_module(tables, [forget_tables/1]).
:- use_module(units).

/** <module> Making a unit, and freeing it

Loading a unit runs none of its code. Each clause or grammar rule comes as
numbered(Sentence, Line, Id), where the host knows it as Id.
*/

%!  load_unit(+Unit, +Properties, +Declarations, +Sentences, -Skipped) is det.
%
%   Create the module Unit, whole or not at all. Properties hold source(Name), and may hold
%   `trusted`, `decision`, and `program` for a unit that may call the engine. Declarations are
%   Term-Line pairs, and so is Skipped, the imports that were not honoured.
%
%   Unit gains the property doubt(Problem, Place) for its first goal that is forbidden, and for its
%   first that is undefined. It gains `changes` if a goal of its own could add or remove a clause.

load_unit(Unit, Properties, Declarations, Sentences, Skipped) :-
    set_module(Unit:class(temporary)),
    ( memberchk(program, Properties) -> engine_exports(Base) ; Base = system ),
    set_module(Unit:base(Base)),
    maplist(set_unit_property(Unit), Properties),
    catch(fill(Unit, Declarations, Sentences, Skipped), Error, ( drop_unit(Unit), throw(Error) )).

engine_exports(kb_exports) :-
    (   current_predicate(kb_exports:kb/1)
    ->  true
    ;   module_property(kb_loading, file(Here)),
        forall(( member(Path, ['../library/kbengine.pl', '../library/agents.pl']),
                 absolute_file_name(Path, File, [relative_to(Here)])
               ),
               use_module(kb_exports:File)),
        set_module(kb_exports:base(system))
    ).

%   The guard must know what each name means, so the clauses come after all that settles it.

fill(Unit, Declarations, Sentences, Skipped) :-
    partition(is_import, Declarations, Imports, Others),
    partition(subsumes_term(discontiguous(_)-_), Others, Last, First),
    maplist(declared(Unit), First),
    convlist(normalised(Unit), Sentences, Numbered),
    compiler(Unit, Numbered, Compiler),
    define_predicates(Unit, Numbered, Static),
    phrase(imports(Imports, Unit, Skipped), Added, Numbered),
    phrase(foldl(add(Compiler, Unit, last), Added), Late),
    compile_predicates(Unit:Static),
    forall(( unit_property(Unit, needs_dynamic), member(Name/Arity, Static) ),
           set_unit_property(Unit, static(Name, Arity))),
    maplist(declared(Unit), Last),
    review(Unit, Late),
    forall(member(table(Predicates)-Line, First), check_aggregators(Unit, Line, Predicates)).

is_import(use_module(_)-_).
is_import(use_module(_, _)-_).

declared(Unit, Declaration-Line) :-
    located(Unit, Line, declare(Unit, Declaration)).

located(Unit, Line, Goal) :-
    catch(Goal, Ball, relocate(Ball, Unit, Line)).

relocate(Ball, Unit, Line) :-
    place(Unit, Line, Place),
    (   Ball = kb_error(Problem, nowhere)
    ->  throw(kb_error(Problem, Place))
    ;   Ball = error(Formal, _), Formal \= resource_error(_)
    ->  throw(kb_error(raised(error(Formal, _)), Place))
    ;   throw(Ball)
    ).

%   imports(+Imports, +Unit, -Skipped)//: the list holds the clauses that define aliases.

imports([], _, []) -->
    [].
imports([Import-Line|Imports], Unit, Skipped) -->
    (   { import_library(Unit, Import, Aliases) }
    ->  foldl(numbered_alias(Line), Aliases),
        { Skipped = Rest }
    ;   { Skipped = [Import-Line|Rest] }
    ),
    imports(Imports, Unit, Rest).

numbered_alias(Line, Clause) -->
    [numbered(Clause, Line, 0)].

%   Fails for a clause that is left out. The clauses of one request may share variables.

normalised(Unit, numbered(Sentence, Line, Id), numbered(Clause, Line, Id)) :-
    copy_term(Sentence, Copy),
    located(Unit, Line, sentence_clause(Copy, Clause)),
    arg(1, Clause, Head),
    \+ is_expansion(Head).

define_predicates(Unit, Numbered, Static) :-
    findall(Indicator-Line,
            ( member(numbered(Clause, Line, _), Numbered), clause_indicator(Clause, Indicator) ),
            Every),
    sort(1, @<, Every, Firsts),
    exclude(is_dynamic(Unit), Firsts, New),
    forall(member(Indicator-Line, New), located(Unit, Line, dynamic(Unit:Indicator))),
    findall(Indicator, member(Indicator-_, New), Static).

is_dynamic(Unit, Name/Arity-_) :-
    functor(Head, Name, Arity),
    unit_defines(Unit, Head),
    predicate_property(Unit:Head, dynamic).

compiler(Unit, Numbered, Compiler) :-
    (   unit_property(Unit, decision)
    ->  findall(Clause, member(numbered(Clause, _, _), Numbered), Clauses),
        rewrite_context(Unit, Clauses, Context),
        forall(stored_predicate(Context, Stored), set_unit_property(Unit, stored(Stored))),
        forall(member(('$kb_unmatched'(Constants) :- _), Clauses),
               set_unit_property(Unit, unmatched(Constants))),
        Compiler = rewriting(Context),
        set_unit_property(Unit, Compiler)
    ;   Compiler = as_written
    ).

%   add(+Compiler, +Unit, +End, +Numbered)//: the list holds the goals that are left until called.

add(Compiler, Unit, End, numbered(Clause, Line, Id), Late0, Late) :-
    located(Unit, Line, compiled(Compiler, site(Unit, Line), End, Clause, Reference, Late0, Late)),
    assertz(origin(Reference, Unit, Id, Line)).

compiled(as_written, Site, End, Clause, Reference) -->
    guarded_clause(Site, Clause, Guarded),
    { put_clause(End, Guarded, Reference) }.
compiled(rewriting(Context), Site, _, Clause, Reference) -->
    { rewrite_clause(Context, Clause, Rewritten) },
    guarded_clause(Site, Rewritten, Guarded),
    { assert_optimised(Guarded, Reference) }.

%   A predicate that a clause asserts or retracts needs no declaration, unless the unit says so.

review(Unit, Late) :-
    forall(( \+ unit_property(Unit, needs_dynamic),
             member(late(Site, Goal), Late),
             changed_head(Site, Goal, Head)
           ),
           catch(make_dynamic(Unit, Head), error(_, _), true)),
    ( Late == [] -> true ; set_unit_property(Unit, changes) ),
    forall(member(Kind, [forbidden, undefined]), ignore(note_doubt(Kind, Unit, Late))).

note_doubt(Kind, Unit, Late) :-
    member(late(site(_, Line), Goal), Late),
    callable(Goal),
    goal_kind(site(Unit, Line), Goal, Kind),
    !,
    place(Unit, Line, Place),
    shown_indicator(Goal, Indicator),
    Problem =.. [Kind, Indicator],
    set_unit_property(Unit, doubt(Problem, Place)).

%   Tabling calls the predicate that combines answers from code of its own, which has no guard.

check_aggregators(Unit, Line, Predicates) :-
    forall(( member(Mode-Arity, [lattice(Named)-3, po(Named)-2]), contains(Predicates, Mode) ),
           located(Unit, Line, check_aggregator(site(Unit, Line), Named, Arity))).

check_aggregator(Site, Named, Arity) :-
    ( Named = Name/_ -> true ; goal_indicator(Named, Name/_) ),
    functor(Goal, Name, Arity),
    (   phrase(guarded(Site, Goal, _), [])
    ->  true
    ;   goal_kind(Site, Goal, undefined)
    ->  throw(kb_error(undefined(Name/Arity, []), nowhere))
    ;   throw(kb_error(forbidden(Name/Arity), nowhere))
    ).

%!  add_sentence(+Unit, +End, +Sentence, -Clause) is semidet.
%
%   Add the numbered Sentence, whose normal form is Clause, to a unit that is loaded.

add_sentence(Unit, End, Sentence, Clause) :-
    normalised(Unit, Sentence, Numbered),
    Numbered = numbered(Clause, _, _),
    arg(1, Clause, Head),
    make_dynamic(Unit, Head),
    prepare_for(Unit, Clause),
    add(as_written, Unit, End, Numbered, Late, []),
    ( Late == [] -> true ; review(Unit, Late) ).

%!  assert_optimised(+Clause, -Reference) is det.
%
%   Add a module-qualified Clause with its arithmetic compiled. The optimiser rejects arithmetic
%   that is sure to raise an error; such a clause is added plainly, and raises it only if reached.

assert_optimised(Clause, Reference) :-
    setup_call_cleanup(set_prolog_flag(optimise, true),
                       catch(assertz(Clause, Reference), error(_, _), fail),
                       set_prolog_flag(optimise, false)),
    !.
assert_optimised(Clause, Reference) :-
    assertz(Clause, Reference).

%!  drop_unit(+Unit) is det.
%
%   Free Unit, in which no query may be open. The last two steps are those that end
%   in_temporary_module/3, whose modules cannot outlive one goal.

drop_unit(Unit) :-
    abolish_module_tables(Unit),
    forget_tables(Unit),
    forget_changes(Unit),
    forget_hidden(Unit, _/_),
    forget_records(Unit, _/_),
    forget_unit(Unit),
    retractall(system:'$load_context_module'(_, Unit, _)),
    '$destroy_module'(Unit).
