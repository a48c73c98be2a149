:- module(kb_loops,
          [ running_loop/2,             % +Frame, -Loop
            note_asked/2,               % +Units, +Goal
            overflow_loop/2             % +Overflow, -Loop
          ]).
:- use_module(library(apply), [include/3, maplist/3]).
:- use_module(library(lists), [append/3, member/2, reverse/2, sum_list/2]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module(goals, [contains/2, goal_indicator/2]).
:- use_module(stacks).
:- use_module(units).

/** <module> Which call kept a query from ending

When a limit stops a query, its stack says where the work went. A Loop is one of:

  - repeats(Goal, Places, Through, Manner, Depth): Goal has called itself Depth times or more, by
    a clause at one of Places and by way of the predicates Through. Manner is `left` if that clause
    starts with a call that differs from its head only in its variables, or leads straight to one,
    and `other` if not;
  - runs(Goal, Place): nothing is deep, and this was the outermost goal that was running;
  - unknown.
*/

least_depth(100).

%!  running_loop(+Frame, -Loop) is det.
%
%   Loop is read from Frame and its callers or, if no rule is among them, from the query's goal.

running_loop(Frame, Loop) :-
    setup_call_cleanup(set_prolog_flag(gc, false),      % it takes seconds on a deep stack
                       once(frame_loop(Frame, Loop)),
                       set_prolog_flag(gc, true)).

frame_loop(Frame, Loop) :-
    running_stack(Frame, Stack),
    stack_loop(Stack, Loop).
frame_loop(Frame, runs(Shown, Place)) :-
    outermost_rule(Frame, Unit:Goal, Place),
    shown(Unit, Goal, Shown).
frame_loop(_, Loop) :-
    asked_loop(Loop).
frame_loop(_, unknown).

%!  note_asked(+Units, +Goal) is det.
%
%   The query is Goal, which calls the predicates of Units.

note_asked(Units, Goal) :-
    copy_term(Goal, Written),
    b_setval(kb_asked, Units-Written).

%   A rule has no frame between two of its answers, nor while its last call runs in a library. It is
%   to blame if nothing else in the goal can go on for long.

asked_loop(runs(Shown, Place)) :-
    nb_current(kb_asked, Units-Asked),
    findall(Unit:Part, ( member(Unit, Units), contains(Asked, Part), may_go_on(Unit, Part) ),
            [Unit:Goal]),
    unit_defines(Unit, Goal),
    goal_indicator(Goal, Name/Arity),
    functor(Head, Name, Arity),
    once(( clause(Unit:Head, Body, Clause), Body \== true )),
    clause_place(Clause, Place),
    shown(Unit, Head, Shown).

may_go_on(Unit, Goal) :-
    callable(Goal),
    Goal \= _:_,
    (   unit_defines(Unit, Goal)
    ->  \+ predicate_property(Unit:Goal, number_of_rules(0))
    ;   goal_indicator(Goal, Indicator),
        memberchk(Indicator, [between/3, length/2, repeat/0])
    ->  true
    ;   predicate_property(Unit:Goal, implementation_module(Module)),
        Module \== Unit,
        \+ module_property(Module, class(system))
    ).

%!  overflow_loop(+Overflow, -Loop) is det.
%
%   Loop is read from the context of a stack overflow.

overflow_loop(Overflow, Loop) :-
    ( overflow_stack(Overflow, Stack), stack_loop(Stack, Found) -> Loop = Found ; Loop = unknown ).

%   The predicate that made the most levels is to blame, if it is recursive.

stack_loop(Stack, Loop) :-
    findall((Unit:Indicator)-Levels,
            ( member(call(Unit:Goal, _, Levels), Stack), goal_indicator(Goal, Indicator) ),
            Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    findall(Depth-Which, ( member(Which-Each, Groups), sum_list(Each, Depth) ), Depths),
    sort(1, @>=, Depths, Ranked),
    least_depth(Least),
    member(Depth-Which, Ranked),
    Depth >= Least,
    recursion(Which, Stack, Depth, Loop).

recursion(Unit:Name/Arity, Stack, Depth, repeats(Shown, Places, Through, Manner, Depth)) :-
    functor(Any, Name, Arity),
    include(subsumes_term(call(Unit:Any, _, _)), Stack, Calls),
    ( Calls = [_, call(_:Goal, _, _)|_] -> true ; Calls = [call(_:Goal, _, _)] ),
    suspects(Unit, Goal, Calls, Suspects),
    Suspects = [suspect(Manner, _, Through)|_],
    findall(Place, ( member(suspect(Manner, Clause, _), Suspects), clause_place(Clause, Place) ),
            Places),
    shown(Unit, Goal, Shown).

%   suspects(+Unit, +Goal, +Calls, -Suspects): the recursive clauses, with the left-recursive ones
%   first. They are those that waiting frames are in or, if there are too few, those that fit Goal.

suspects(Unit, Goal, Calls, Suspects) :-
    findall(Clause, ( member(call(_, Clause, _), Calls), Clause \== none ), Seen),
    (   Seen = [_, _|Waiting], Waiting = [_|_]
    ->  sort(Waiting, Clauses)
    ;   Goal =.. [Name|Arguments],
        maplist(atomic_or_any, Arguments, Known),
        Head =.. [Name|Known],
        findall(Clause, ( clause(Unit:Head, Body, Clause), \+ is_barred(Body) ), Clauses)
    ),
    findall(Suspect,
            (   member(Clause, Clauses),
                \+ descends(Unit, Clause, Goal, Seen),
                suspect(Unit, Clause, Suspect)
            ),
            Found),
    sort(1, @=<, Found, Suspects).

%   The clause calls itself on a part of what Goal was given, as on the tail of a list. That ends,
%   however long the list is. An argument that is no longer known gets the benefit of the doubt,
%   unless the stack overflowed, when no clause was Seen.

descends(Unit, Clause, Goal, Seen) :-
    clause(Unit:Head, Body, Clause),
    goal_indicator(Head, Indicator),
    contains(Body, Call),
    compound(Call),
    goal_indicator(Call, Indicator),
    arg(Place, Call, Part),
    var(Part),
    arg(Place, Head, Pattern),
    compound(Pattern),
    arg(Place, Goal, Given),
    (   Given == '...'
    ->  Seen \== []
    ;   subsumes_term(Pattern, Given), Pattern = Given, is_closed(Part)
    ).

is_closed(Term) :-
    (   compound(Term), compound_name_arity(Term, _, Arity), arg(Arity, Term, Last)
    ->  is_closed(Last)
    ;   nonvar(Term)
    ).

%   It is a fact, or starts with a comparison that fails.

is_barred(true).
is_barred((Test, Rest)) :-
    Test =.. [Name, Left, Right],
    memberchk(Name, [<, >, =<, >=, =:=, =\=]),
    number(Left),
    number(Right),
    ( call(Test) -> is_barred(Rest) ; true ).

atomic_or_any(Argument, Known) :-
    ( atomic(Argument), Argument \== '...' -> Known = Argument ; true ).

%   `again :- again` is how repeat/0 is written, and no left recursion.

suspect(Unit, Clause, suspect(Manner, Clause, Through)) :-
    clause(Unit:Head, Body, Clause),
    goal_indicator(Head, Indicator),
    route(Unit, [Body-[]], [], Indicator, Through),
    ( \+ atom(Body), starts_with(Unit, Body, Through, Head) -> Manner = left ; Manner = other ).

%   starts_with(+Unit, +Body, +Through, +Head): before anything else, Body makes a call that differs
%   from Head only in its variables, at once or by way of the predicates Through.

starts_with(Unit, Body, Through, Head) :-
    first_goal(Body, First),
    copy_term(First, Call),
    (   Through = [Indicator|Later]
    ->  goal_indicator(Call, Indicator),
        copy_term(Call, Before),
        clause(Unit:Call, Next),
        Call =@= Before,
        starts_with(Unit, Next, Later, Head)
    ;   Call =@= Head
    ).

first_goal(Body, First) :-
    ( Body = (Left, _) -> first_goal(Left, First) ; First = Body ).

%   route(+Unit, +Queue, +Seen, +Target, -Through): a breadth-first search of the call graph.

route(Unit, [Body-Path|Queue], Seen, Target, Through) :-
    findall(Indicator, called(Unit, Body, Indicator), Every),
    sort(Every, Called),
    (   memberchk(Target, Called)
    ->  reverse(Path, Through)
    ;   findall(Next-[Name/Arity|Path],
                (   member(Name/Arity, Called),
                    \+ memberchk(Name/Arity, Seen),
                    functor(Head, Name, Arity),
                    \+ predicate_property(Unit:Head, number_of_rules(0)),
                    clause(Unit:Head, Next)
                ),
                Deeper),
        append(Queue, Deeper, Later),
        append(Called, Seen, Visited),
        route(Unit, Later, Visited, Target, Through)
    ).

%   The rewrite for decisions changes the arguments of a goal.

shown(Unit, Goal, Shown) :-
    ( unit_property(Unit, decision) -> goal_indicator(Goal, Shown) ; Shown = Goal ).
