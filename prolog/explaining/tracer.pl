:- module(kb_tracer,
          [ observed/3                  % :Observer, +Site, +Goal
          ]).
:- autoload(library(aggregate), [aggregate_all/3]).
:- use_module(library(apply), [maplist/2, maplist/4]).
:- use_module(library(solution_sequences), [call_nth/2]).
:- use_module('../proof', []).
:- use_module('../sandbox/database', [written_body/2]).
:- use_module('../sandbox/guard', [goal_kind/3, late/2]).
:- use_module('../worker/goals', [quantified/4]).
:- use_module('../worker/hiding', [visible_clause/4]).
:- use_module('../worker/host', [home_unit/1, theory_unit/2]).
:- use_module('../worker/settings', [under_settings/2]).
:- use_module(why, [alias/3]).

:- meta_predicate observed(1, +, +).

/** <module> A goal's search, one step at a time

This serves both the trace of the ports and the search tree. proof.pl says what the control
constructs mean. Whatever is not looked into goes through the guard.
*/

%!  observed(:Observer, +Site, +Goal) is nondet.
%
%   Goal is true at Site, and call(Observer, Event) is run once for each Event on the way:
%
%     - step(Goals, Step): the first of Goals is next. Observer may bind Step to name this step.
%       Among Goals, `->(Then)` or `*->(Then)` follows a condition;
%     - port(Port, Depth, Goal), where Port is `Call`, `Exit`, `Redo` or `Fail`;
%     - enter: if Observer fails, the goal that was just called runs as a whole;
%     - look_inside: likewise, if that goal is one such as findall/3 or catch/3;
%     - clauses(Unit, Goal): the step will try these in turn;
%     - clause(Unit, Reference, Values): it has matched this one, whose variables have these Values;
%     - way(Way, Left): the step goes on by Way, and the list Left holds what else it can try;
%     - proved: the goal of a negation holds;
%     - cut(By, Step, Whose): the construct By drops choices. Whose lists `own`, for those of Step,
%       and `later`.

observed(Observer, Site, Goal) :-
    opaque(Goal, scope(Observer, Site, 1), query, []).

notify(scope(Observer, _, _), Event) :-
    once(call(Observer, Event)).

%   opaque(+Goal, +Scope, +Step, +Rest): solve Goal for Step, keeping its cuts to itself. Rest lists
%   the goals that will follow, only to show them.

opaque(Goal, Scope, Step, Rest) :-
    proof:body(Goal, Body),
    (   is_well_formed(Body)
    ->  prolog_current_choice(Choice),
        solve(Body, Scope, barrier(Choice, cut(!, Step, [later])), Rest)
    ;   notify(Scope, step([Goal|Rest], _)),
        arg(2, Scope, Site),
        late(Site, Goal)
    ).

is_well_formed(Body) :-
    callable(Body),
    forall(proof:control(Body, Parts, _, _), maplist(is_well_formed, Parts)).

solve(true, _, _, _) :-
    !.
solve((A, B), Scope, Barrier, Rest) :-
    !,
    solve(A, Scope, Barrier, [B|Rest]),
    solve(B, Scope, Barrier, Rest).
solve(Goal, Scope, Barrier, Rest) :-
    notify(Scope, step([Goal|Rest], Step)),
    step(Goal, Scope, Step, Barrier, Rest).

step(!, Scope, _, barrier(Choice, Cut), _) :-
    !,
    notify(Scope, Cut),
    prolog_cut_to(Choice).
step(\+ Goal, Scope, Step, _, _) :-
    !,
    \+ (   notify(Scope, way(negation, [])),
           opaque(Goal, Scope, Step, []),
           notify(Scope, proved),
           notify(Scope, cut(\+, Step, [later]))
       ).
step(Goal, Scope, Step, Barrier, Rest) :-
    proof:choice(Goal, Choice),
    !,
    branch(Choice, Scope, Step, Rest, Branch),
    solve(Branch, Scope, Barrier, Rest).
step(Goal, Scope, Step, _, Rest) :-
    (   port(Scope, 'Call', Goal),
        call_cleanup(inside(Goal, Scope, Step, Rest), Done = true),
        port(Scope, 'Exit', Goal),
        ( Done == true -> ! ; true )
    ;   port(Scope, 'Fail', Goal),
        fail
    ).

port(Scope, Port, Goal) :-
    arg(3, Scope, Depth),
    notify(Scope, port(Port, Depth, Goal)).

branch(either(Left, Right), Scope, _, _, Branch) :-
    (   notify(Scope, way(either, [or])), Branch = Left
    ;   notify(Scope, way(or, [])), Branch = Right
    ).
branch(first(If, Then, Else), Scope, Step, Rest, Branch) :-
    (   condition(If, Else, Scope, Step, [->(Then)|Rest])
    ->  notify(Scope, cut(->, Step, [own, later])), Branch = Then
    ;   alternative(Else, Scope, Branch)
    ).
branch(each(If, Then, Else), Scope, Step, Rest, Branch) :-
    (   proof:choice_point, condition(If, Else, Scope, Step, [*->(Then)|Rest])
    *-> notify(Scope, cut(*->, Step, [own])), Branch = Then
    ;   alternative(Else, Scope, Branch)
    ).

condition(If, Else, Scope, Step, Rest) :-
    ( Else == fail -> Left = [] ; Left = [else] ),
    notify(Scope, way(if, Left)),
    opaque(If, Scope, Step, Rest).

alternative(Else, Scope, Else) :-
    Else \== fail,
    notify(Scope, way(else, [])).

inside(Goal, Scope, Step, Rest) :-
    Scope = scope(Observer, Site, Depth),
    Site = site(Here, _),
    ( notify(Scope, enter) -> goal_kind(Site, Goal, Kind) ; Kind = skipped ),
    Deeper is Depth + 1,
    (   Kind == at_home
    ->  home_unit(Unit),
        under_settings(Unit, inside(Goal, scope(Observer, site(Unit, asked), Depth), Step, Rest))
    ;   asks(Kind, Here, Goal, Unit, Inner)
    ->  under_settings(Unit, opaque(Inner, scope(Observer, site(Unit, asked), Deeper), Step, Rest))
    ;   Kind = calls(_), alias(Goal, Here, Other)
    ->  opaque(Other, scope(Observer, Site, Deeper), Step, Rest)
    ;   Kind = calls(Specifiers), runs_a_goal(Goal), notify(Scope, look_inside)
    ->  Goal =.. [Name|Arguments],
        maplist(watched(scope(Observer, Site, Deeper), Step), Specifiers, Arguments, Watched),
        Call =.. [Name|Watched],
        again(Call, Scope, Goal)
    ;   Kind == own, has_plain_clauses(Here:Goal)
    ->  notify(Scope, clauses(Here, Goal)),
        prolog_current_choice(Choice),
        again(visible_clause(Here, Goal, Guarded, Reference), Scope, Goal),
        matched(Here, Reference, Goal, Guarded, Body, Values),
        notify(Scope, clause(Here, Reference, Values)),
        Barrier = barrier(Choice, cut(!, Step, [own, later])),
        solve(Body, scope(Observer, site(Here, asked), Deeper), Barrier, Rest)
    ;   again(whole(Goal, Scope), Scope, Goal)
    ).

runs_a_goal(Goal) :-
    functor(Goal, Name, Arity),
    memberchk(Name/Arity, [aggregate_all/3, bagof/3, catch/3, findall/3, findall/4, setof/3]).

watched(Scope, Step, Specifier, Argument, Watched) :-
    (   Specifier == 0
    ->  Watched = opaque(Argument, Scope, Step, [])
    ;   Specifier == ^
    ->  quantified(Argument, Inner, Quantified, opaque(Inner, Scope, Step, [])),
        Watched = (Scope-Step)^Quantified
    ;   Watched = Argument
    ).

asks(plain(_), Here, ask(KB, Goal), Unit, Goal) :-
    predicate_property(Here:ask(_, _), imported_from(kbengine)),
    theory_unit(KB, Unit).

has_plain_clauses(Goal) :-
    \+ predicate_property(Goal, tabled),
    \+ predicate_property(Goal, ssu).

%   The clause is read afresh, unless it has been retracted, since Goal may be huge or cyclic.

matched(Unit, Reference, Goal, Guarded, Body, Values) :-
    (   clause(Unit:Head, General, Reference)
    ->  term_variables(Head-General, Values),
        written_body(General, Compiled),
        proof:as_written(Reference, Compiled, Body),
        Head = Goal
    ;   Values = [],
        written_body(Guarded, Body)
    ).

whole(Goal, Scope) :-
    arg(2, Scope, Site),
    call_cleanup(late(Site, Goal), Done = true),
    (   Done == true
    ->  true
    ;   notify(Scope, way(call, [redo]))
    ;   notify(Scope, way(redo, [])),
        fail
    ).

again(Call, Scope, Goal) :-
    copy_term_nat(Goal, AsCalled),
    call_nth(Call, Nth),
    ( Nth > 1 -> port(Scope, 'Redo', AsCalled) ; true ).
