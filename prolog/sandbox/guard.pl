:- module(kb_guard,
          [ guarded//3,                 % +Site, +Goal, -Guarded
            guarded_clause//3,          % +Site, +Clause, -Guarded
            changed_head/3,             % +Site, @Goal, -Head
            goal_kind/3,                % +Site, +Goal, -Kind
            has_stand_in/2,             % +Unit, +Goal
            judged/3,                   % +Site, +Goal, -Call
            late/2,                     % +Site, +Goal
            ask_unit/2                  % +Site, +Goal
          ]).
:- use_module(library(apply), [foldl/5, foldl/6]).
:- use_module(library(error), [instantiation_error/1, must_be/2]).
:- use_module(library(lists), [append/3, member/2, nth1/3]).
:- use_module('../worker/clauses', [changeable_head/2]).
:- use_module('../worker/faults', [refuse/2, refuse_for/2, raise_undefined/2]).
:- use_module('../worker/goals').
:- use_module('../worker/host', [home_defines/1, home_unit/1]).
:- use_module('../worker/journal', [claim/3]).
:- use_module('../worker/settings', [under_settings/2]).
:- use_module('../worker/units').
:- use_module(bans, [is_banned/3]).
:- use_module(depth, [without_depth_limit/1]).
:- use_module(policy, [library_verdict/4, qualified_safe/2]).

/** <module> The sandbox: every goal is judged before it runs

A clause is guarded as it is added. A goal in it that is safe whatever its arguments stays as it is,
so ordinary programs run at full speed. Any other is wrapped in late/2, and judged each time that it
is called. A site is site(Unit, Line), where Line is `top` for the goal of a query.

Whatever says which goal runs is built anew here, and no goal can get hold of it. So setarg/3 cannot
alter a goal that has been judged.
*/

%!  has_stand_in(+Unit, +Goal) is semidet.
%!  stand_in(+Goal, +Site) is nondet.
%
%   Hooks that stand_ins.pl fills: in Unit, Goal is run by a stand-in; and it is true at Site.

:- multifile has_stand_in/2, stand_in/2.

%!  guarded(+Site, +Goal, -Guarded)// is det.
%
%   Guarded does what Goal does at Site, as far as that is allowed. The list holds late(Site, G) for
%   each goal G that is left until it is called.

guarded(Site, Goal, Guarded) -->
    (   { var(Goal) ; is_banned(Site, Goal, _) }
    ->  later(Site, Goal, Guarded)
    ;   { inline(Goal) ; \+ callable(Goal) }
    ->  { Guarded = Goal }
    ;   { control(Goal, Parts, Guarded, GuardedParts) }
    ->  foldl(guarded(Site), Parts, GuardedParts)
    ;   { goal_kind(Site, Goal, Kind) },
        as_kind(Kind, Site, Goal, Guarded)
    ).

%   Most of a rewritten clause is these, which no unit can redefine.

inline(true).
inline(!).
inline($).
inline(number(_)).
inline(_ = _).
inline(_ < _).
inline(_ > _).
inline(_ =< _).
inline(_ >= _).
inline(_ =:= _).

as_kind(Kind, Site, Goal, Guarded) -->
    (   { Kind == own, \+ may_compile_specially(Goal) }
    ->  { Guarded = Goal }
    ;   { Kind = plain(Guarded) }
    ->  []
    ;   { Kind = calls(Specifiers), \+ is_open(Specifiers, Goal) }
    ->  guarded_arguments(Site, Specifiers, Goal, Guarded)
    ;   { Kind = rewritten(Guarded, Original) }
    ->  guarded(Site, Original, _)
    ;   later(Site, Goal, Guarded)
    ).

later(Site, Goal, kb_guard:late(Site, Goal)) -->
    [late(Site, Goal)].

%   In a clause body, some goals with a dollar become instructions, whoever defines them.

may_compile_specially(Goal) :-
    goal_indicator(Goal, Name/_),
    sub_atom(Name, 0, _, _, $),
    \+ sub_atom(Name, 0, _, _, '$kb_').

%   These look into the goal that they are given, so a wrapper round a variable would mislead them.

is_open(Specifiers, Goal) :-
    (   Goal = tnot(Inner)
    ->  var(Inner)
    ;   nth1(Place, Specifiers, ^),
        arg(Place, Goal, Argument),
        quantified(Argument, Inner, _, _),
        var(Inner)
    ->  true
    ).

guarded_arguments(Site, Specifiers, Goal, Guarded) -->
    { compound_name_arguments(Goal, Name, Arguments0) },
    foldl(argument(Site), Specifiers, Arguments0, Arguments),
    { compound_name_arguments(Guarded, Name, Arguments) }.

argument(Site, Specifier, Argument, Guarded) -->
    (   { Specifier == 0 }
    ->  guarded(Site, Argument, Guarded)
    ;   { Specifier == ^ }
    ->  { quantified(Argument, Inner, Guarded, GuardedInner) },
        guarded(Site, Inner, GuardedInner)
    ;   { integer(Specifier) }
    ->  closure(Site, Specifier, Argument, Guarded)
    ;   { Specifier == // }
    ->  { Guarded = kb_guard:parse(Site, Argument) },
        [late(Site, _)]
    ;   { Specifier == parameters }
    ->  { lambda_head(Argument, Guarded) }
    ;   { Guarded = Argument }
    ).

%   A closure is guarded with variables for the arguments to come, which must then be left alone.

closure(Site, Count, Closure, Guarded) -->
    (   { callable(Closure),
          length(Parameters, Count),
          extended(Closure, Parameters, Goal)
        }
    ->  guarded(Site, Goal, Whole),
        { shortened(Whole, Parameters, Guarded) -> true ; Guarded = kb_guard:late(Site, Closure) }
    ;   later(Site, Closure, Guarded)
    ).

shortened(Goal, Parameters, Closure) :-
    (   Goal = Module:Inner
    ->  Module \== kb_guard,
        Closure = Module:Shorter,
        shortened(Inner, Parameters, Shorter)
    ;   Goal =.. Parts,
        append(Front, Back, Parts),
        Back == Parameters,
        !,
        Closure =.. Front
    ).

lambda_head(Head, Copy) :-
    (   Head = Free/Parameters
    ->  Copy = Free/List
    ;   Parameters = Head, Copy = List
    ),
    append(Parameters, [], List).

%!  guarded_clause(+Site, +Clause, -Guarded)// is det.
%
%   Guarded is the normal Clause as its unit holds it, with the module. The list is as for
%   guarded//3.

guarded_clause(Site, Clause, Unit:Guarded) -->
    { Site = site(Unit, _), Clause =.. [Neck, Head, Body0] },
    guarded(Site, Body0, Body),
    { Guarded =.. [Neck, Head, Body] }.

%!  changed_head(+Site, @Goal, -Head) is semidet.
%
%   Goal is seen to assert or retract clauses of Head, which is not yet defined at Site.

changed_head(Site, Goal, Head) :-
    compound(Goal),
    compound_name_arguments(Goal, Name, [Term]),
    memberchk(Name, [assert, asserta, assertz, retract, retractall]),
    goal_kind(Site, Goal, stand_in),
    changeable_head(Term, Head),
    arg(1, Site, Unit),
    \+ unit_defines(Unit, Head).

%!  goal_kind(+Site, +Goal, -Kind) is det.
%
%   What the callable Goal, which is no control construct, means at Site:
%
%     - own: a predicate of the unit;
%     - plain(Call): Call, which calls nothing that it is given;
%     - calls(Specifiers): a library predicate that calls these arguments;
%     - rewritten(Call, Original): Call, which is how rewrite.pl runs Original;
%     - stand_in: one that stand_ins.pl runs in its place;
%     - at_home: one of the knowledge base that a query's goals go to;
%     - malformed: a lambda whose parameters are not yet a list;
%     - forbidden, or undefined.

goal_kind(Site, Goal, Kind) :-
    Site = site(Unit, Line),
    (   special_form(Goal, Site, Found)
    ->  true
    ;   Line == top, home_defines(Goal)
    ->  Found = at_home
    ;   unit_defines(Unit, Goal)
    ->  Found = own
    ;   has_stand_in(Unit, Goal)
    ->  Found = stand_in
    ;   predicate_property(Unit:Goal, implementation_module(Module)), Module \== Unit
    ->  ( lambda_kind(Goal, Found) -> true ; library_verdict(Unit, Module, Goal, Found) )
    ;   Found = undefined
    ),
    Kind = Found.

%   The compiler runs these itself, even where the unit defines them.

special_form(Module:Goal, Site, Kind) :-
    !,
    (   Module == kb_rewrite, rewritten(Goal, Site, Call, Original)
    ->  Kind = rewritten(kb_rewrite:Call, Original)
    ;   Module == kbengine, is_the_engines(Site, Goal)
    ->  Kind = plain(kb_exports:Goal)
    ;   ( is_trusted(Site) ; atom(Module), callable(Goal), qualified_safe(Module, Goal) )
    ->  Kind = plain(Module:Goal)
    ;   Kind = forbidden
    ).
special_form($, _, plain($)) :-
    !.
special_form(Goal, Site, Kind) :-
    compound(Goal),
    compound_name_arity(Goal, Name, Arity),
    (   Name == call, succ(Count, Arity)
    ->  closure_first(Count, Count, Specifiers),
        Kind = calls(Specifiers)
    ;   Name/Arity == ($)/1
    ->  Kind = calls([0])
    ;   ( Arity == 0 ; Name/Arity == (@)/2 )
    ->  ( is_trusted(Site) -> Kind = plain(Goal) ; Kind = forbidden )
    ).

is_trusted(site(Unit, _)) :-
    unit_property(Unit, trusted).

is_the_engines(site(Unit, _), Goal) :-
    unit_property(Unit, program),
    callable(Goal),
    Goal \= _:_,
    predicate_property(kb_exports:Goal, implementation_module(Module)),
    memberchk(Module, [kbengine, kb_agents]).

rewritten(Goal, Site, Call, Original) :-
    compound(Goal),
    compound_name_arguments(Goal, Name, [_, Closure|Arguments]),
    ( Name == late ; Arguments == [], memberchk(Name, [move, unmatched]) ),
    compound_name_arguments(Call, Name, [Site, Closure|Arguments]),
    extended(Closure, Arguments, Original).

lambda_kind(Goal, Kind) :-
    compound(Goal),
    compound_name_arity(Goal, >>, Arity),
    (   lambda(Goal, _, Surplus)
    ->  length(Surplus, Count),
        Given is Arity - 2,
        closure_first(Count, Given, Specifiers),
        Kind = calls([parameters|Specifiers])
    ;   Kind = malformed
    ).

closure_first(Count, Given, [Count|Data]) :-
    findall(?, between(1, Given, _), Data).


                /*******************************
                *          AT RUN TIME         *
                *******************************/

%!  ask_unit(+Site, +Goal) is nondet.
%
%   Goal, which comes from outside the unit of Site, is true there. A predicate that Goal is seen
%   to assert or retract needs no declaration.

ask_unit(Site, Goal) :-
    nb_current(kb_depth_limited, true),
    !,
    without_depth_limit(ask_unit(Site, Goal)).
ask_unit(Site, Goal) :-
    Site = site(Unit, _),
    phrase(guarded(Site, Goal, Guarded), Late),
    forall(( member(late(_, Each), Late), changed_head(Site, Each, Head) ),
           catch(claim(Site, Head, _), error(_, _), true)),
    under_settings(Unit, Unit:Guarded).

%!  judged(+Site, +Goal, -Call) is det.
%
%   Call is Goal with the guard's work done beforehand, for a caller that measures it.

judged(Here, Goal, Unit:Guarded) :-
    (   callable(Goal), goal_kind(Here, Goal, at_home)
    ->  home_unit(Unit),
        Site = site(Unit, asked)
    ;   Site = Here,
        arg(1, Site, Unit)
    ),
    phrase(guarded(Site, Goal, Guarded), _).

%!  late(+Site, +Goal) is nondet.
%
%   Judge Goal as it now stands, and call it. With more arguments, it is call/N.

:- public late/3, late/4, late/5, late/6, late/7, late/8, late/9, late/10, late/11, parse/4.

late(Site, Goal) :-
    (   nb_current(kb_depth_limited, true)
    ->  without_depth_limit(late_under_limit(Site, Goal))
    ;   \+ callable(Goal)
    ->  must_be(callable, Goal)
    ;   is_banned(Site, Goal, Indicator)
    ->  refuse_for(Site, banned(Indicator))
    ;   control(Goal, _, _, _)
    ->  guarded(Site, Goal, Guarded, _, []),
        run(plain(Guarded), Site, Goal)
    ;   goal_kind(Site, Goal, Kind),
        run(Kind, Site, Goal)
    ).

late(Site, G, A) :- applied(Site, G, [A]).
late(Site, G, A, B) :- applied(Site, G, [A, B]).
late(Site, G, A, B, C) :- applied(Site, G, [A, B, C]).
late(Site, G, A, B, C, D) :- applied(Site, G, [A, B, C, D]).
late(Site, G, A, B, C, D, E) :- applied(Site, G, [A, B, C, D, E]).
late(Site, G, A, B, C, D, E, F) :- applied(Site, G, [A, B, C, D, E, F]).
late(Site, G, A, B, C, D, E, F, H) :- applied(Site, G, [A, B, C, D, E, F, H]).
late(Site, G, A, B, C, D, E, F, H, I) :- applied(Site, G, [A, B, C, D, E, F, H, I]).
late(Site, G, A, B, C, D, E, F, H, I, J) :- applied(Site, G, [A, B, C, D, E, F, H, I, J]).

%   The depth of a built goal cannot be counted as SWI-Prolog counts it.

late_under_limit(Site, Goal) :-
    (   callable(Goal),
        goal_kind(Site, Goal, Kind),
        ( memberchk(Kind, [own, at_home, calls(_)]) ; Goal = call_with_depth_limit(_, _, _) )
    ->  refuse_for(Site, built_under_limit)
    ;   late(Site, Goal)
    ).

applied(Site, Closure, Arguments) :-
    extended(Closure, Arguments, Goal),
    late(Site, Goal).

parse(Site, Body, Start, End) :-
    ( var(Body) -> instantiation_error(Body) ; true ),
    dcg_translate_rule((start --> Body), (start(Before, After) :- Goal)),
    late(Site, (Before = Start, After = End, Goal)).

run(own, site(Unit, _), Goal) :-
    call(Unit:Goal).
run(plain(Call), site(Unit, _), _) :-
    call(Unit:Call).
run(rewritten(Call, _), _, _) :-
    call(Call).
run(calls(Specifiers), Site, Goal) :-
    guarded_arguments(Site, Specifiers, Goal, Guarded, _, []),
    run(plain(Guarded), Site, Goal).
run(stand_in, Site, Goal) :-
    stand_in(Goal, Site).
run(at_home, _, Goal) :-
    home_unit(Home),
    under_settings(Home, late(site(Home, asked), Goal)).
run(malformed, _, Goal) :-
    arg(1, Goal, Head),
    ( nonvar(Head), Head = _/Parameters -> true ; Parameters = Head ),
    must_be(list, Parameters),
    throw(error(domain_error(lambda_parameters, Head), _)).
run(forbidden, Site, Goal) :-
    refuse(Site, Goal).
run(undefined, Site, Goal) :-
    Site = site(Unit, _),
    (   unit_property(Unit, program), home_unit(_)
    ->  run(at_home, Site, Goal)
    ;   \+ unknown_fails(Unit),
        raise_undefined(Site, Goal)
    ).
