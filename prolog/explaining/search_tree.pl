:- module(kb_search_tree,
          [ searched/3                  % +Steps, +Site, +Goal
          ]).
:- use_module(library(apply), [foldl/5, maplist/3]).
:- use_module(library(lists), [append/3]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../proof', []).
:- use_module('../worker/hiding', [visible_clause/4]).
:- use_module('../worker/host', [exchange/2]).
:- use_module('../worker/units', [line/3, origin/4]).
:- use_module(tracer, [observed/3]).

/** <module> A goal's search, told to the host as it goes

The host builds the tree, so it has the part before an error or a limit. Each event is traced(Event),
and Event is one of:

  - step(Parent, Values, Goals, Variables), to which the reply is the number of this step. Values are
    those of the Variables of Parent, then of the variables of the clause that it has just matched.
    Goals is `proved`, or goals(First, Count) for Count goals in all;
  - way(Step, Way, Left) and cut(Last, By, Step, Whose), as in tracer.pl. Last is the latest step of
    this branch. A Way may be clause(Id, Line), and Left may hold line(Line)-Head.
*/

shown(goals, 4).                        % of those that are left to prove
shown(parts, 24).                       % of one argument
shown(clauses, 4).                      % of those that a step has yet to try

%!  searched(+Steps, +Site, +Goal) is nondet.
%
%   Goal is true at Site. The host wants to hear of so many Steps at most.

searched(Steps, Site, Goal) :-
    term_variables(Goal, Variables),
    b_setval(kb_branch, at(query, Variables, [])),
    observed(event(Steps), Site, Goal),
    step(proved, _).

%   The branch is at(Step, Variables, Clauses), which backtracking restores.

event(_, step(Pending, Step)) :-
    phrase(conjuncts(Pending), Goals),
    length(Goals, Count),
    shown(goals, Most),
    first(Most, Goals, First),
    maplist(abridged_goal, First, Short),
    step(goals(Short, Count), Step).
event(_, proved) :-
    step(proved, _).
event(Steps, clauses(Unit, Goal)) :-
    copy_term_nat(Goal, Head),
    shown(clauses, More),
    Most is Steps + More,
    findall(Reference-(line(Line)-Short),
            (   limit(Most, visible_clause(Unit, Head, _, Reference)),
                source(Unit, Reference, _, Line),
                abridged_goal(Head, Short)
            ),
            Clauses),
    b_getval(kb_branch, at(Step, Variables, _)),
    b_setval(kb_branch, at(Step, Variables, Clauses)).
event(_, clause(Unit, Reference, Values)) :-
    b_getval(kb_branch, at(Step, Known, Clauses)),
    ( append(_, [Reference-_|Later], Clauses) -> true ; Later = [] ),
    shown(clauses, Most),
    first(Most, Later, Next),
    pairs_values(Next, Left),
    source(Unit, Reference, Id, Line),
    exchange(traced(way(Step, clause(Id, Line), Left)), _),
    append(Known, Values, Variables),
    b_setval(kb_branch, at(Step, Variables, [])).
event(_, way(Way, Left)) :-
    b_getval(kb_branch, at(Step, _, _)),
    exchange(traced(way(Step, Way, Left)), _).
event(_, cut(By, Step, Whose)) :-
    b_getval(kb_branch, at(Last, _, _)),
    exchange(traced(cut(Last, By, Step, Whose)), _).
event(_, port(_, _, _)).
event(_, enter).

step(Goals, Step) :-
    b_getval(kb_branch, at(Parent, Known, _)),
    maplist(abridged, Known, Values),
    term_variables(Values-Goals, Variables),
    exchange(traced(step(Parent, Values, Goals, Variables)), Step),
    b_setval(kb_branch, at(Step, Variables, [])).

conjuncts([]) -->
    [].
conjuncts([Goal|Goals]) -->
    (   { subsumes_term((_, _), Goal), Goal = (A, B) }
    ->  conjuncts([A, B|Goals])
    ;   ( { Goal == true } -> [] ; [Goal] ),
        conjuncts(Goals)
    ).

first(Most, List, First) :-
    ( length(First, Most), append(First, _, List) -> true ; First = List ).

source(Unit, Reference, Id, Line) :-
    ( origin(Reference, Unit, Id, Own) -> line(Unit, Own, Line) ; Id = 0, Line = 0 ).

%   A term may be huge, or cyclic. What is left out becomes `...`, and variables stay themselves.

abridged_goal(Goal, Short) :-
    (   \+ compound(Goal)
    ->  Short = Goal
    ;   proof:control(Goal, Parts, Short, ShortParts), acyclic_term(Goal)
    ->  maplist(abridged_goal, Parts, ShortParts)
    ;   compound_name_arguments(Goal, Name, Arguments),
        maplist(abridged, Arguments, Shorter),
        compound_name_arguments(Short, Name, Shorter)
    ).

abridged(Term, Short) :-
    shown(parts, Most),
    abridged(Term, Short, Most, _).

abridged(Term, Short, Left0, Left) :-
    Left1 is Left0 - 1,
    (   \+ compound(Term)
    ->  Short = Term, Left = Left1
    ;   Left0 =< 0
    ->  Short = '...', Left = Left1
    ;   compound_name_arguments(Term, Name, Arguments),
        foldl(abridged, Arguments, Shorter, Left1, Left),
        compound_name_arguments(Short, Name, Shorter)
    ).
