:- module(kb_loops,
          [ running_loop/2,             % +Frame, -Loop
            note_asked/2,               % +Units, +Goal
            overflow_loop/2             % +Overflow, -Loop
          ]).
:- use_module(library(apply), [include/3, maplist/3]).
:- use_module(library(lists), [append/3, member/2, reverse/2, sum_list/2]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module(goals, [contains/2, goal_indicator/2]).
:- use_module(units).

:- set_prolog_flag(optimise, true).

/** <module> Which call kept a query from ending

When a limit stops a query, its stack says where the work went. A Loop is one of:

  - repeats(Goal, Places, Through, Manner, Depth): Goal has called itself Depth times or more, by
    a clause at one of Places and by way of the predicates Through. Manner is `left` if that clause
    starts with a call that differs from its head only in its variables, and `other` if not;
  - runs(Goal, Place): nothing is deep, and this was the outermost goal that was running;
  - unknown.

A stack is a list of call(Unit:Goal, Clause, Levels), innermost first. Last-call optimisation reuses
a frame, so Levels counts the calls that it stands for.
*/

most_frames(2500).
least_depth(100).

%!  running_loop(+Frame, -Loop) is det.
%
%   Loop is read from Frame and its callers or, if no rule is among them, from the query's goal.

running_loop(Frame, Loop) :-
    setup_call_cleanup(set_prolog_flag(gc, false),      % it takes seconds on a deep stack
                       ( findall(Call, stack_call(Frame, Call), Stack),
                         once(( Stack == [], asked_loop(Loop) ; stack_loop(Stack, Loop) ))
                       ),
                       set_prolog_flag(gc, true)).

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

%   sampled(+Frame, +Count, -Sampled, -Levels): far from the top, one plain frame stands for eleven.

sampled(Frame, Count, Sampled, Levels) :-
    most_frames(Most),
    Count < Most,
    prolog_frame_attribute(Frame, parent, Parent),
    prolog_frame_attribute(Frame, level, Level),
    prolog_frame_attribute(Parent, level, Above),
    (   Sampled = Frame,
        (   ( Count < 100 ; Level - Above > 1 )
        ->  Levels is Level - Above
        ;   Count mod 11 =:= 0,
            Levels = 11
        )
    ;   Next is Count + 1,
        sampled(Parent, Next, Sampled, Levels)
    ).

is_own(Unit, Goal) :-
    unit_property(Unit, source(_)),
    goal_indicator(Goal, Name/_),
    \+ sub_atom(Name, 0, _, _, $),
    !.

%   A rule whose last call is to maplist/2 leaves no frame, but the library's holds the closure.

stack_call(Start, Call) :-
    sampled(Start, 0, Frame, Levels),
    prolog_frame_attribute(Frame, goal, Module:Goal),
    (   is_own(Module, Goal)
    ->  abridged(3, Goal, Short),
        ( prolog_frame_attribute(Frame, clause, Clause) -> true ; Clause = none ),
        Call = call(Module:Short, Clause, Levels)
    ;   Module == apply, closure_goal(Goal, Closed)
    ->  Call = call(Closed, none, 1)
    ).

closure_goal(Library, Unit:Goal) :-
    compound(Library),
    arg(_, Library, Argument),
    subsumes_term(_:_, Argument),
    abridged(5, Argument, Unit:Closure),
    atom(Unit),
    unit_property(Unit, source(_)),
    called(Unit, Closure, Name/Arity),
    functor(Goal, Name, Arity),
    is_own(Unit, Goal).

abridged(Depth, Term, Short) :-
    (   ( var(Term) ; Term == '<garbage_collected>' )
    ->  true
    ;   \+ compound(Term)
    ->  Short = Term
    ;   succ(Deeper, Depth), compound_name_arity(Term, _, Arity), Arity < 30
    ->  compound_name_arguments(Term, Name, Arguments),
        maplist(abridged(Deeper), Arguments, Shorter),
        compound_name_arguments(Short, Name, Shorter)
    ;   Short = '...'
    ).

%!  overflow_loop(+Overflow, -Loop) is det.
%
%   Loop is read from the context of a stack overflow, in which SWI-Prolog keeps a few frames, with
%   no clauses and only a summary of each compound argument.

overflow_loop(Overflow, Loop) :-
    (   is_dict(Overflow),
        member(Key, [non_terminating, cycle, stack]),
        get_dict(Key, Overflow, Frames)
    ->  get_dict(depth, Overflow, Depth),
        findall(call(Unit:Goal, none, Depth),
                (   member(frame(_, Unit:Summary, _), Frames),
                    is_own(Unit, Summary),
                    abridged(1, Summary, Goal)
                ),
                Stack),
        stack_loop(Stack, Loop)
    ;   Loop = unknown
    ).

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
    (   member(Depth-Which, Ranked), Depth >= Least, recursion(Which, Stack, Depth, Found)
    ->  Loop = Found
    ;   reverse(Stack, Outwards), member(call(Unit:Goal, Clause, _), Outwards),
        Clause \== none, clause_place(Clause, Place)
    ->  shown(Unit, Goal, Shown),
        Loop = runs(Shown, Place)
    ;   Loop = unknown
    ).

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
    findall(Suspect, ( member(Clause, Clauses), suspect(Unit, Clause, Suspect) ), Found),
    sort(1, @=<, Found, Suspects).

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
    first_goal(Body, First),
    ( \+ atom(Body), copy_term(First, Call), Call =@= Head -> Manner = left ; Manner = other ).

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

%   A closure counts as a call of any predicate that has its name.

called(Unit, Body, Name/Arity) :-
    contains(Body, Part),
    callable(Part),
    goal_indicator(Part, Name/Given),
    atom(Name),
    current_predicate(Unit:Name/Arity),
    Arity >= Given,
    functor(Head, Name, Arity),
    unit_defines(Unit, Head).

%   The rewrite for decisions changes the arguments of a goal.

shown(Unit, Goal, Shown) :-
    ( unit_property(Unit, decision) -> goal_indicator(Goal, Shown) ; Shown = Goal ).
