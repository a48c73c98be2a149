:- module(kb_assuming,
          [ assume/2,                   % +Unit, +Assumptions
            supposed/3                  % +Unit, +Assumptions, ?Goal
          ]).
:- use_module(library(apply), [maplist/2, partition/4]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../sandbox/guard', [ask_unit/2]).
:- use_module(tables, [drop_fleeting_tables/0, drop_stale_tables/0]).
:- use_module(units, [unit_defines/2]).

/** <module> What if there were other facts?
*/

%!  assume(+Unit, +Assumptions) is det.
%
%   Take from Unit the facts that match each `\+ Fact` among the Assumptions, and add the others.
%
%   @throws kb_error(still_holds(Fact), nowhere) if a rule gives what was to be taken away.

assume(Unit, Assumptions) :-
    must_be(list(callable), Assumptions),
    partition(subsumes_term(\+ _), Assumptions, Absent, Present),
    maplist(take_away(Unit), Absent),
    forall(member(Clause, Present), ask_unit(site(Unit, asked), assertz(Clause))),
    maplist(is_gone(Unit, Present), Absent).

take_away(Unit, \+ Fact) :-
    must_be(callable, Fact),
    Site = site(Unit, asked),
    (   unit_defines(Unit, Fact)
    ->  forall(ask_unit(Site, retract(Fact)), true)
    ;   ask_unit(Site, retractall(Fact))
    ).

%   A fact that is Present may take the place of those that were taken away.

is_gone(Unit, Present, \+ Fact) :-
    (   unit_defines(Unit, Fact),
        \+ predicate_property(Unit:Fact, number_of_rules(0)),
        catch(ask_unit(site(Unit, asked), Fact), error(_, _), fail),
        \+ memberchk(Fact, Present)
    ->  throw(kb_error(still_holds(Fact), nowhere))
    ;   true
    ).

%!  supposed(+Unit, +Assumptions, ?Goal) is nondet.
%
%   Goal would be true in Unit under the Assumptions. All its solutions are found at once, and then
%   whatever was changed is undone.

supposed(Unit, Assumptions, Goal) :-
    drop_fleeting_tables,
    call_cleanup(snapshot(( assume(Unit, Assumptions),
                            findall(Goal, ask_unit(site(Unit, asked), Goal), Solutions)
                          )),
                 ( drop_fleeting_tables, drop_stale_tables )),
    member(Goal, Solutions).
