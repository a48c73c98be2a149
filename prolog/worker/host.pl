:- module(kb_host,
          [ host/2,                     % +Request, -Reply
            exchange/2,                 % +Event, ?Reply
            theory_unit/2,              % +Name, -Unit
            unit_name/2,                % +Unit, -Name
            forget_theories/0,
            forget_layers/1,            % +Unit
            set_home/1,                 % +Home
            home_name/1,                % -Name
            home_unit/1,                % -Unit
            loaded_home/1,              % -Unit
            owner/3,                    % +Site, +Head, -Unit
            under_home_settings/1,      % :Goal
            home_defines/1              % +Goal
          ]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../sandbox/bans', [is_banned/3]).
:- use_module(faults, [refuse_for/2]).
:- use_module(goals, [goal_indicator/2]).
:- use_module(settings, [under_settings/2, without_settings/1]).
:- use_module(tables, [drop_stale_tables/0]).
:- use_module(units, [unit_defines/2]).

:- meta_predicate under_home_settings(0).

/** <module> What a running query may ask of Python

A query runs in an engine, which hands each request to the host and sleeps until the reply. Global
variables are local to an engine.
*/

%!  host(+Request, -Reply) is semidet.
%
%   Reply unifies with what the host answers to Request. An error in the host ends the query.

host(Request, Reply) :-
    exchange(host(Request), Reply).

%!  exchange(+Event, ?Reply) is semidet.
%
%   Give the host an Event of queries.pl, and wait for its Reply.
%
%   @throws kb_error(sealed, nowhere) under a built-in that an engine cannot yield from.

exchange(Event, Reply) :-
    catch(without_settings(engine_yield(Event)),
          error(permission_error(execute, vmi, _), _),
          refuse_for(site(none, top), sealed)),
    engine_fetch(Fetched),
    Reply = Fetched.

%!  theory_unit(+Name, -Unit) is det.
%
%   Unit holds the clauses of the knowledge base Name, as written. The host loads it, or brings it
%   up to date, when a query first names it.

theory_unit(Name, Unit) :-
    must_be(atom, Name),
    ( nb_current(kb_theories, Known) -> true ; Known = [] ),
    (   memberchk(Name-unit(Found, _), Known)
    ->  Unit = Found
    ;   exchange(theory(Name), unit(Unit, Layers)),
        drop_stale_tables,
        nb_setval(kb_theories, [Name-unit(Unit, Layers)|Known])
    ).

%!  unit_name(+Unit, -Name) is semidet.
%
%   The query knows Unit as the knowledge base Name.

unit_name(Unit, Name) :-
    nb_current(kb_theories, Known),
    memberchk(Name-unit(Unit, _), Known).

%!  forget_theories is det.
%
%   The names may now stand for other clauses, so the query must ask for each again.

forget_theories :-
    nb_setval(kb_theories, []).

%!  forget_layers(+Unit) is det.
%
%   Unit has changed, which a knowledge base that lies on others may have to see.

forget_layers(Unit) :-
    (   nb_current(kb_theories, Known),
        member(_-unit(Other, Layers), Known),
        Layers > 1,
        Other \== Unit
    ->  forget_theories
    ;   true
    ).

%!  set_home(+Home) is det.
%
%   A query begins. Home is `none`, or home(Name, Indicators, Known): goals that nothing else defines
%   go to the knowledge base Name, as do those of Indicators. If it is sure to be needed, Known is
%   [Name-Reply], with the Reply to the event theory(Name). Else it is empty.

set_home(Home) :-
    nb_setval(kb_home, Home),
    ( Home = home(_, _, Known) -> nb_setval(kb_theories, Known) ; forget_theories ).

%!  home_name(-Name) is semidet.
%!  home_unit(-Unit) is semidet.
%
%   The query's goals go to the knowledge base Name, which is Unit.

home_name(Name) :-
    nb_current(kb_home, home(Name, _, _)).

home_unit(Unit) :-
    home_name(Name),
    theory_unit(Name, Unit).

%!  owner(+Site, +Head, -Unit) is det.
%
%   At Site, the clauses of Head are those of Unit. For the goal of a query that is the knowledge
%   base that it goes to, unless only the program has that predicate, or was consulted with it.
%   The clauses of a banned predicate are out of reach.

owner(site(Unit, Line), Head, Owner) :-
    (   is_banned(site(Unit, Line), Head, Indicator)
    ->  refuse_for(site(Unit, Line), banned(Indicator))
    ;   Line == top, ( home_defines(Head) ; \+ unit_defines(Unit, Head) ), home_unit(Home)
    ->  Owner = Home
    ;   Owner = Unit
    ).

%!  under_home_settings(:Goal) is nondet.
%
%   Call Goal with the flags and operators of that knowledge base.

under_home_settings(Goal) :-
    ( loaded_home(Unit) -> under_settings(Unit, Goal) ; call(Goal) ).

%!  loaded_home(-Unit) is semidet.
%
%   As home_unit/1, if the query came with that knowledge base already loaded.

loaded_home(Unit) :-
    nb_current(kb_home, home(_, _, [_-unit(Unit, _)])).

%!  home_defines(+Goal) is semidet.
%
%   That knowledge base defines Goal, even if a library does too.

home_defines(Goal) :-
    nb_current(kb_home, home(_, Indicators, _)),
    goal_indicator(Goal, Indicator),
    memberchk(Indicator, Indicators).
