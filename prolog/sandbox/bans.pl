:- module(kb_bans,
          [ declare_bans/3,             % +Unit, +Bans, +Sources
            is_banned/3                 % +Site, +Goal, -Indicator
          ]).
:- use_module('../worker/goals', [goal_indicator/2]).
:- use_module('../worker/units', [set_unit_property/2, unit_property/2]).

/** <module> The predicates that an assignment forbids

The guard asks about every goal, also one that is built at run time. So a ban holds however the
predicate is reached.
*/

%!  declare_bans(+Unit, +Bans, +Sources) is det.
%
%   The directives of Unit may not call these, nor may its clauses that come from its first file or
%   from Sources, or that are asserted. A ban is Indicator-any, or Indicator-foreign if only that of
%   a module is meant.

declare_bans(Unit, Bans, Sources) :-
    set_unit_property(Unit, bans(Bans, Sources)).

%!  is_banned(+Site, +Goal, -Indicator) is semidet.
%
%   The callable Goal calls Indicator, which it may not do at Site.

is_banned(site(Unit, Line), Goal, Indicator) :-
    unit_property(Unit, bans(Bans, Sources)),
    ( Line = at(Source, _) -> memberchk(Source, Sources) ; integer(Line) ),
    strip_module(kb_bans:Goal, Module, Plain),
    callable(Plain),
    goal_indicator(Plain, Indicator),
    memberchk(Indicator-Which, Bans),
    ( Which == any ; Module \== kb_bans ),
    !.
