:- module(kb_stacks,
          [ running_stack/2,            % +Frame, -Stack
            overflow_stack/2,           % +Overflow, -Stack
            outermost_rule/3,           % +Frame, -Goal, -Place
            called/3                    % +Unit, +Body, -Indicator
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(goals, [contains/2, goal_indicator/2]).
:- use_module(units).

:- set_prolog_flag(optimise, true).

/** <module> Which rules of the units were running when a query was stopped

A Stack is a list of call(Unit:Goal, Clause, Levels), innermost first, in which each Goal is cut
short. Last-call optimisation reuses a frame, and not every frame is read, so Levels counts the calls
that it stands for.
*/

most_frames(2500).
most_callers(20 000).

%!  running_stack(+Frame, -Stack) is det.
%
%   Stack is read from Frame and its callers.

running_stack(Frame, Stack) :-
    findall(Call, stack_call(Frame, Call), Stack).

%   A rule whose last call is to maplist/2 leaves no frame, but the library's holds the closure.

stack_call(Start, Call) :-
    most_frames(Wanted),
    affordable(Start, Wanted, Most),
    prolog_frame_attribute(Start, level, Level),
    sampled(Start, Level, 0, Most, Frame, Levels, Unread),
    prolog_frame_attribute(Frame, goal, Module:Goal),
    (   is_own(Module, Goal)
    ->  abridged(3, Goal, Short),
        ( prolog_frame_attribute(Frame, clause, Clause) -> true ; Clause = none ),
        Depth is Levels + Unread,
        Call = call(Module:Short, Clause, Depth)
    ;   Module == apply, closure_goal(Goal, Closed)
    ->  Depth is 1 + Unread,
        Call = call(Closed, none, Depth)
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

%   affordable(+Frame, +Wanted, -Count): since SWI-Prolog 9.3.14, each look at a frame walks all its
%   callers. So there, the deeper the stack, the fewer frames are read.

affordable(Frame, Wanted, Count) :-
    (   current_prolog_flag(version, Version), Version >= 90314
    ->  prolog_frame_attribute(Frame, level, Level),
        Count is min(Wanted, max(16, Wanted * 800 // max(Level, 1)))
    ;   Count = Wanted
    ).

%   sampled(+Frame, +Level, +Count, +Most, -Sampled, -Levels, -Unread): far from the top, one plain
%   frame stands for eleven. The last eight share the levels that are left Unread.

sampled(Frame, Level, Count, Most, Sampled, Levels, Unread) :-
    Count < Most,
    prolog_frame_attribute(Frame, parent, Parent),
    prolog_frame_attribute(Parent, level, Above),
    (   Sampled = Frame,
        (   Count + 8 >= Most
        ->  Levels is Level - Above, Unread is Above // 8
        ;   ( Count < 100 ; Level - Above > 1 )
        ->  Levels is Level - Above, Unread = 0
        ;   Count mod 11 =:= 0,
            Levels = 11, Unread = 0
        )
    ;   Next is Count + 1,
        sampled(Parent, Above, Next, Most, Sampled, Levels, Unread)
    ).

%!  overflow_stack(+Overflow, -Stack) is semidet.
%
%   Stack is read from the context of a stack overflow, in which SWI-Prolog keeps a few frames, with
%   no clauses and only a summary of each compound argument.

overflow_stack(Overflow, Stack) :-
    is_dict(Overflow),
    once(( member(Key, [non_terminating, cycle, stack]), get_dict(Key, Overflow, Frames) )),
    get_dict(depth, Overflow, Depth),
    findall(call(Unit:Goal, none, Depth),
            (   member(frame(_, Unit:Summary, _), Frames),
                is_own(Unit, Summary),
                abridged(1, Summary, Goal)
            ),
            Stack).

%!  outermost_rule(+Frame, -Goal, -Place) is semidet.
%
%   Of Frame and its callers, the outermost that runs a rule of a unit has this Goal and Place.

outermost_rule(Frame, Unit:Short, Place) :-
    most_callers(Wanted),
    affordable(Frame, Wanted, Most),
    outermost(Frame, Most, none, Outermost),
    Outermost \== none,
    rule_frame(Outermost, Unit:Goal, Place),
    abridged(3, Goal, Short).

outermost(Frame, Budget, Inner, Outermost) :-
    ( \+ \+ rule_frame(Frame, _, _) -> Found = Frame ; Found = Inner ),
    (   succ(Left, Budget), prolog_frame_attribute(Frame, parent, Parent)
    ->  outermost(Parent, Left, Found, Outermost)
    ;   Outermost = Found
    ).

rule_frame(Frame, Unit:Goal, Place) :-
    prolog_frame_attribute(Frame, clause, Clause),
    clause_place(Clause, Place),
    prolog_frame_attribute(Frame, goal, Unit:Goal),
    is_own(Unit, Goal).

is_own(Unit, Goal) :-
    unit_property(Unit, source(_)),
    goal_indicator(Goal, Name/_),
    \+ sub_atom(Name, 0, _, _, $),
    !.

abridged(Depth, Term, Short) :-
    (   var(Term)
    ->  true
    ;   Term == '<garbage_collected>'
    ->  Short = '...'
    ;   \+ compound(Term)
    ->  Short = Term
    ;   succ(Deeper, Depth), compound_name_arity(Term, _, Arity), Arity < 30
    ->  compound_name_arguments(Term, Name, Arguments),
        maplist(abridged(Deeper), Arguments, Shorter),
        compound_name_arguments(Short, Name, Shorter)
    ;   Short = '...'
    ).

%!  called(+Unit, +Body, -Indicator) is nondet.
%
%   Body may call this predicate of Unit. A closure counts as a call of any that has its name.

called(Unit, Body, Name/Arity) :-
    contains(Body, Part),
    callable(Part),
    goal_indicator(Part, Name/Given),
    atom(Name),
    current_predicate(Unit:Name/Arity),
    Arity >= Given,
    functor(Head, Name, Arity),
    unit_defines(Unit, Head).
