:- module(kb_why,
          [ explanation/4,              % +Unit, ?Goal, -Truth, -Proof
            step_proof/3,               % +Unit, +Step, -Proof
            worded/2,                   % +Proof, -Reply
            alias/3                     % +Goal, +Unit, -Other
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(wfs), [call_delays/2]).
:- use_module('../proof', [proof_json/2, proof_lines/3]).
:- use_module('../sandbox/database', [own_clause/4]).
:- use_module('../sandbox/guard', [ask_unit/2, goal_kind/3, late/2]).
:- use_module('../sandbox/memory', [keeping_globals/1]).
:- use_module('../worker/journal', [has_changes/1]).
:- use_module('../worker/settings', [under_settings/2]).
:- use_module('../worker/units').

/** <module> Why any goal of a unit holds, or fails

proof.pl follows the clauses as they were written. Every goal that it does not look into goes
through the guard.
*/

%!  explanation(+Unit, ?Goal, -Truth, -Proof) is det.
%
%   Truth is `true`, `false` or `undefined`, and Proof is as proof.pl describes. Goal is bound to
%   its first solution. What it prints and what it changes are discarded.
%
%   The verdict is that of a real run. Where following the clauses does not come to the same, the
%   Proof is one step with the basis `unexplained`.

explanation(Unit, Goal, Truth, Proof) :-
    random_property(state(Chance)),
    Run = run(Unit, Chance),
    copy_term(Goal, Followed),
    verdict(Run, ask_unit(site(Unit, asked), Goal), Truth),
    (   Truth == undefined
    ->  Proof = holds(Goal, undefined, [], [])
    ;   followed(Run, Followed, Truth, Proof),
        copy_term_nat(Goal, Solution),
        copy_term_nat(Followed, Shown),
        ( Truth == false ; Solution =@= Shown )
    ->  true
    ;   Truth == true
    ->  Proof = holds(Goal, unexplained, [], [])
    ;   Proof = fails(Goal, unexplained, [], [])
    ).

%!  step_proof(+Unit, +Step, -Proof) is semidet.
%
%   Proof is that of the first solution of Step, which is step(Kind, Call, Shown, Values). It runs
%   as Call, which the guard has judged, and shows as Shown with Values. Kind is one of:
%
%     - clauses(Each), where call(Each, Unit:Body, Basis) tries each clause, whose goals are steps;
%     - whole(Basis), for a goal that is not looked into;
%     - silent, for one that proofs leave out.

step_proof(Unit, Step, Proof) :-
    random_property(state(Chance)),
    aside(run(Unit, Chance), proof:proof(kb_why:reading(steps, Unit), Unit:Step, Proof)).

%   Following clauses is far slower than running them, so a long search is followed only at its top.

followed(Run, Goal, Truth, Proof) :-
    (   call_with_inference_limit(tree(Run, 30, Goal, Truth, Proof), 10 000 000, Result),
        Result \== inference_limit_exceeded
    ->  true
    ;   tree(Run, 2, Goal, Truth, Proof)
    ).

tree(Run, Depth, Goal, Truth, Proof) :-
    arg(1, Run, Unit),
    Reader = kb_why:reading(goals, Unit),
    catch(verdict(Run, proof:proof(Reader, Unit:Goal, Depth, Proof), Found), error(_, _), fail),
    Found == Truth,
    ( Truth == true -> true ; aside(Run, proof:refutation(Reader, Unit:Goal, Depth, Proof)) ).

verdict(Run, Goal, Truth) :-
    Doubt = doubt(false),
    (   aside(Run, ( call_delays(Goal, Delays),
                     ( Delays == true -> true ; nb_setarg(1, Doubt, true), fail )
                   ))
    ->  Truth = true
    ;   Doubt = doubt(true)
    ->  Truth = undefined
    ;   Truth = false
    ).

%   aside(+Run, +Goal): call Goal once, with the same random numbers as each other run, and undo
%   what it does. That takes in the tables, if they may come from clauses that it changed.

aside(run(Unit, Chance), Goal) :-
    set_random(state(Chance)),
    Untable = ( has_changes(Unit) -> abolish_module_tables(Unit) ; true ),
    Undone = snapshot(call_cleanup(keeping_globals(Goal), Untable)),
    with_output_to(string(_), under_settings(Unit, Undone)).

%!  worded(+Proof, -Reply) is det.
%
%   Reply is proof(Proof, Text, English, Json), with Text and English as proof_lines/3 gives them.

worded(Proof, proof(Proof, Text, English, Json)) :-
    proof_lines(text, Proof, Text),
    proof_lines(english, Proof, English),
    proof_json(Proof, Json).

%   reading(+Form, +Unit, +Asked, -Reading): the reader that proof/3 describes. What is Asked
%   has the Form of `goals`, or already that of `steps`.

reading(Form, Unit, Asked, Reading) :-
    step(Form, Unit, Asked, step(Kind, Call, Shown, Values)),
    kind_reading(Kind, Call, Shown, Values, Reading).

kind_reading(clauses(Each), _,    Shown, Values, clauses(Shown, Values, Each)).
kind_reading(tabled(Each),  Call, Shown, Values, tabled(Shown, Call, clauses(Shown, Values, Each))).
kind_reading(whole(Basis),  Call, Shown, Values, whole(Shown, Values, Basis, Call)).
kind_reading(alias(Other),  _,    _,     _,      alias(Other)).
kind_reading(silent,        Call, _,     _,      silent(Call)).

step(steps, Unit, Unit:Step, Step).
step(goals, Unit, Asked, step(Kind, kb_guard:late(site(Unit, asked), Goal), Goal, [])) :-
    (   Asked = Unit:Goal
    ->  kind(Unit, Goal, Kind)
    ;   ( Asked = whole(Unit:Goal) -> true ; Asked = _:_, Goal = Asked ),
        Kind = whole(called)
    ).

kind(Unit, Goal, Kind) :-
    (   \+ goal_kind(site(Unit, asked), Goal, own)
    ->  ( alias(Goal, Unit, Other) -> Kind = alias(Other) ; Kind = whole(called) )
    ;   predicate_property(Unit:Goal, tabled)
    ->  Kind = tabled(kb_why:matching_clause(Unit, Goal))
    ;   predicate_property(Unit:Goal, ssu)
    ->  Kind = clauses(kb_why:subsuming_clause(Unit, Goal))
    ;   Kind = clauses(kb_why:matching_clause(Unit, Goal))
    ).

matching_clause(Unit, Goal, Unit:Body, Basis) :-
    own_clause(Unit, Goal, Compiled, Reference),
    proof:as_written(Reference, Compiled, Body),
    basis(Reference, Body, Basis).

%   A rule with => matches without binding the goal, and commits. If none does, Prolog raises.

subsuming_clause(Unit, Goal, Unit:Body, Basis) :-
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity),
    own_clause(Unit, Head, Compiled, Reference),
    proof:as_written(Reference, Compiled, Written),
    subsumes_term(Head, Goal),
    Head = Goal,
    ( rule(_, ((_, _) => _), Reference) -> Body = Written ; Body = (!, Written) ),
    basis(Reference, Written, Basis).
subsuming_clause(Unit, Goal, _, _) :-
    late(site(Unit, asked), Goal),
    fail.

basis(Reference, Body, Basis) :-
    ( origin(Reference, Unit, _, Own) -> line(Unit, Own, Line) ; Line = 0 ),
    ( Body == true -> Basis = fact(Line) ; Basis = rule(Line) ).

%!  alias(+Goal, +Unit, -Other) is nondet.
%
%   A library Goal is short for Other, which can be followed further.

alias(Goal, _, Other) :-
    proof:alias(Goal, Other).
alias(forall(Each, Goal), _, \+ (Each, \+ Goal)).
alias(tnot(Goal), Unit, \+ Goal) :-
    \+ ( call_delays(late(site(Unit, asked), Goal), Delays), Delays \== true ).
alias(phrase(Body, List), Unit, Goal) :-
    alias(phrase(Body, List, []), Unit, Goal).
alias(phrase(Body, List, Rest), _, (Start = List, End = Rest, Goal)) :-
    nonvar(Body),
    ( var(List) ; List == [] ; List = [_|_] ),
    dcg_translate_rule((start --> Body), (start(Start, End) :- Goal)).
alias(maplist(Closure, Items), _, Goal) :-
    is_list(Items),
    foldl(and_then(Closure), Items, Goal, true).

and_then(Closure, Item, (call(Closure, Item), Rest), Rest).
