:- module(kb_rewrite,
          [ rewrite_context/2,          % +Clauses, -Context
            rewrite_clause/3,           % +Context, +Clause, -Rewritten
            rewrite_head/4,             % +Context, +Clause, -Head, -Tests
            rewrite_goal/3              % +Context, +Goal, -Rewritten
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/2, maplist/3, maplist/4]).
:- use_module(library(assoc), [get_assoc/3, ord_list_to_assoc/2]).
:- use_module(library(lists), [member/2, reverse/2]).
:- use_module(goals).
:- use_module(libraries, [meta_arguments/2]).
:- use_module(values, [missing/1, plain_atom/1]).

/** <module> The rewrite that decisions run on

Tests become false on a missing value, and matching goes by value; values.pl gives both their
meaning. The usual case, a number, is tested in line, and only the others call kb_values.
*/

%!  rewrite_context(+Clauses, -Context) is det.
%
%   Context holds what the rewrite of one clause must know about all Clauses, each `Head :- Body`:
%   the predicates they define, those they use as data, and whether a string can ever arise.

rewrite_context(Clauses, context(Defined, Stored, Strings)) :-
    findall(Indicator-defined,
            ( member((Head :- _), Clauses), goal_indicator(Head, Indicator) ),
            Pairs),
    sort(Pairs, Sorted),
    ord_list_to_assoc(Sorted, Defined),
    findall(Trait,
            ( member(Clause, Clauses), contains(Clause, Part), trait(Part, Trait) ),
            Found),
    sort(Found, Traits),
    findall(Indicator, member(stored(Indicator), Traits), Stored),
    ( memberchk(strings, Traits) -> Strings = strings ; Strings = no_strings ).

trait(Part, strings) :-
    (   string(Part)
    ->  true
    ;   callable(Part),
        goal_indicator(Part, Name/_),
        sub_atom(Name, _, _, _, string)
    ->  true
    ).
trait(retract(Head), stored(Indicator)) :- goal_indicator(Head, Indicator).
trait(retractall(Head), stored(Indicator)) :- goal_indicator(Head, Indicator).
trait(clause(Head, _), stored(Indicator)) :- goal_indicator(Head, Indicator).

defines(context(Defined, _, _), Goal) :-
    goal_indicator(Goal, Indicator),
    get_assoc(Indicator, Defined, _).

stored(context(_, Stored, _), Head) :-
    goal_indicator(Head, Indicator),
    member(Other, Stored),
    Other == Indicator,
    !.

%   literal(+Context, @Term): unification already matches Term by value. Leaving such a constant
%   in a head keeps the clause indexed.

literal(_, Term) :-
    Term == [],
    !.
literal(context(_, _, no_strings), Term) :-
    plain_atom(Term).

%!  rewrite_clause(+Context, +Clause, -Rewritten) is det.
%
%   Rewritten is Clause as decisions run it. Facts that the rules retract or inspect stay facts.

rewrite_clause(Context, (Head :- Body), (Head :- Body)) :-
    Body == true,
    stored(Context, Head),
    !.
rewrite_clause(Context, (Head0 :- Body0), (Head :- Body)) :-
    phrase(head(Context, Head0, Head), Tests),
    term_variables(Head0, Marked),
    maplist(unmark, Marked),
    reverse(Tests, Reversed),
    foldl(precede, Reversed, Body0, Body1),
    goal(Context, Body1, Body).

%!  rewrite_head(+Context, +Clause, -Head, -Tests) is det.
%!  rewrite_goal(+Context, +Goal, -Rewritten) is det.
%
%   The same rewrite, a piece at a time. A call matches Clause if it unifies with Head and Tests
%   then succeed.

rewrite_head(Context, (Head0 :- Body), Head, Tests) :-
    ( Body == true -> Stub = true ; Stub = (true, true) ),
    rewrite_clause(Context, (Head0 :- Stub), (Head :- Tests)).

rewrite_goal(Context, Goal0, Goal) :-
    goal(Context, Goal0, Goal).

precede(Goal, Rest, Conjunction) :-
    ( Rest == true -> Conjunction = Goal ; Conjunction = (Goal, Rest) ).


                /*******************************
                *             HEADS            *
                *******************************/

%   head(+Context, +Head0, -Head)//: the list holds the unifications lifted out of Head0.
%   The outcome and the rule number of an entry clause are never bound by its caller.

head(Context, '$kb_decide'(Row0, Outcome, Rule), '$kb_decide'(Row, Outcome, Rule)) -->
    !,
    linear(Context, Row0, Row).
head(Context, Head0, Head) -->
    ( { compound(Head0) } -> linear(Context, Head0, Head) ; { Head = Head0 } ).

linear(Context, Term0, Term) -->
    (   { var(Term0), \+ get_attr(Term0, kb_rewrite, seen) }
    ->  { put_attr(Term0, kb_rewrite, seen), Term = Term0 }
    ;   { compound(Term0) }
    ->  { compound_name_arguments(Term0, Name, Arguments0) },
        foldl(linear(Context), Arguments0, Arguments),
        { compound_name_arguments(Term, Name, Arguments) }
    ;   { literal(Context, Term0) }
    ->  { Term = Term0 }
    ;   [Term = Term0]
    ).

unmark(Variable) :-
    del_attr(Variable, kb_rewrite).


                /*******************************
                *            BODIES            *
                *******************************/

goal(Context, Goal0, Goal) :-
    (   \+ callable(Goal0)
    ->  Goal = Goal0
    ;   control(Goal0, Parts0, Goal, Parts)
    ->  maplist(goal(Context), Parts0, Parts)
    ;   defines(Context, Goal0)
    ->  Goal = Goal0
    ;   by_value(Goal0, Context, Goal1)
    ->  Goal = Goal1
    ;   compound(Goal0),
        compound_name_arguments(Goal0, Name, Arguments0),
        specifiers(Goal0, Arguments0, Specifiers)
    ->  maplist(meta_argument(Context), Specifiers, Arguments0, Arguments),
        compound_name_arguments(Goal, Name, Arguments)
    ;   Goal = Goal0
    ).

specifiers(Goal, [_, _|Arguments], [?, Count|Plain]) :-
    lambda(Goal, _, Surplus),
    !,
    length(Surplus, Count),
    findall(?, member(_, Arguments), Plain).
specifiers(Goal, _, Specifiers) :-
    meta_arguments(Goal, Specifiers).

meta_argument(Context, Specifier, Argument0, Argument) :-
    (   ( Specifier == 0 ; Specifier == ^ )
    ->  goal(Context, Argument0, Argument)
    ;   integer(Specifier)
    ->  closure(Context, Specifier, Argument0, Argument)
    ;   Argument = Argument0
    ).

%   A closure such as <(3) becomes a lambda around its rewritten goal.

closure(Context, Count, Closure0, Closure) :-
    length(Parameters, Count),
    extended(Closure0, Parameters, Goal0),
    goal(Context, Goal0, Goal),
    (   Goal == Goal0
    ->  Closure = Closure0
    ;   Closure0 = Head>>_
    ->  arg(2, Goal, Body),
        Closure = Head>>Body
    ;   Closure = {Closure0}/Parameters>>Goal
    ).

%   by_value(+Goal, +Context, -Rewritten). No rewrite adds a variable, which would change the
%   groups that bagof/3 and setof/3 make.

by_value('$kb_rule'(Rule, Number), _, Rule = Number).
by_value(A = B, Context, Goal) :- equality(Context, A = B, match(A, B), Goal).
by_value(A == B, Context, Goal) :- equality(Context, A == B, same(A, B), Goal).
by_value(A \= B, Context, Goal) :- inequality(Context, A \= B, mismatch(A, B), Goal).
by_value(A \== B, Context, Goal) :- inequality(Context, A \== B, different(A, B), Goal).
by_value(member(X, List), Context, Goal) :-
    ( literals(Context, List) -> Goal = member(X, List) ; Goal = kb_values:element(X, List) ).
by_value(memberchk(X, List), Context, Goal) :-
    (   literals(Context, List)
    ->  Goal = memberchk(X, List)
    ;   Goal = (kb_values:element(X, List) -> true)
    ).
by_value(X is Expression, _, Goal) :-
    Slow = kb_values:evaluate(X, Expression),
    (   var(X)
    ->  term_variables(Expression, Inputs),
        foldl(precede_number, Inputs, var(X), Usual),
        Goal = (Usual -> X is Expression ; Slow)
    ;   Goal = Slow
    ).
by_value(between(Low, High, X), _, Goal) :-
    Slow = kb_values:within(Low, High, X),
    (   number(Low), number(High)
    ->  Goal = (number(X) -> X >= Low, X =< High ; Slow)
    ;   Goal = Slow
    ).
by_value(Test, _, Goal) :-
    guarded(Test),
    term_variables(Test, Inputs),
    foldl(precede_guard, Inputs, Test, Goal).
by_value(Test, _, (X \== Missing, Test)) :-
    holds_for_atoms(Test, X),
    missing(Missing).

guarded(_ < _).
guarded(_ > _).
guarded(_ =< _).
guarded(_ >= _).
guarded(_ =:= _).
guarded(_ =\= _).
guarded(_ @< _).
guarded(_ @> _).
guarded(_ @=< _).
guarded(_ @>= _).
guarded(ground(_)).

holds_for_atoms(atom(X), X).
holds_for_atoms(atomic(X), X).
holds_for_atoms(nonvar(X), X).

precede_guard(X, Goal, ((number(X) -> true ; kb_values:present(X)), Goal)).

precede_number(X, Goal, (number(X), Goal)).

literals(Context, List) :-
    is_list(List),
    maplist(literal(Context), List).

equality(Context, Test, Slow, Goal) :-
    (   against(Test, _, Constant), literal(Context, Constant)
    ->  Goal = Test
    ;   against(Test, X, Constant), number(Constant)
    ->  Goal = (number(X) -> X =:= Constant ; kb_values:Slow)
    ;   Goal = kb_values:Slow
    ).

inequality(Context, Test, Slow, Goal) :-
    (   against(Test, X, Constant), literal(Context, Constant)
    ->  missing(Missing),
        Goal = (X \== Missing, Test)
    ;   against(Test, X, Constant), number(Constant)
    ->  Goal = (number(X) -> X =\= Constant ; kb_values:Slow)
    ;   Goal = kb_values:Slow
    ).

%   against(+Test, -Variable, -Other): the two sides of Test, whichever way round.

against(Test, Variable, Other) :-
    Test =.. [_, A, B],
    (   var(A)
    ->  Variable = A, Other = B
    ;   var(B),
        Variable = B, Other = A
    ).
