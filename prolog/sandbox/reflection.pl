:- module(kb_reflection,
          [ reflection_goal/1,          % +Goal
            reflection/2,               % +Goal, +Site
            own_predicate/2             % +Site, ?Indicator
          ]).
:- autoload(library(aggregate), [aggregate_all/3]).
:- use_module(library(error), [must_be/2]).
:- use_module('../worker/faults', [refuse/2]).
:- use_module('../worker/hiding', [visible_clause/4]).
:- use_module('../worker/host', [owner/3]).
:- use_module('../worker/units', [unguarded/2, unit_property/2]).
:- use_module(bans, [is_banned/3]).
:- use_module(libraries).

/** <module> What a sandboxed goal may learn of its surroundings

It sees its own predicates, the built-in ones and the safe libraries, and no other unit.
*/

%!  reflection_goal(+Goal) is semidet.
%!  reflection(+Goal, +Site) is nondet.
%
%   Goal is one of these built-ins, and is true at Site.

reflection_goal(Goal) :-
    \+ \+ clause(perform(Goal, _), _).

reflection(Goal, Site) :-
    (   arg(_, Goal, Argument), ( subsumes_term(_:_, Argument) ; subsumes_term((_:_)/_, Argument) )
    ->  refuse(Site, Goal)
    ;   perform(Goal, Site)
    ).

perform(current_predicate(Indicator), Site) :-
    (   own_predicate(Site, Indicator)
    *-> true
    ;   ground(Indicator),
        current_predicate(system:Indicator)
    ).
perform(current_predicate(Name, Head), Site) :-
    ( callable(Head) -> functor(Head, Name, Arity) ; true ),
    own_predicate(Site, Name/Arity),
    functor(Head, Name, Arity).
perform(predicate_property(Head, Property), Site) :-
    (   perform(current_predicate(_, Head), Site)
    *-> owner(Site, Head, Unit),
        own_property(Unit, Head, Property)
    ;   callable(Head),
        library_predicate(Head, _),
        predicate_property(kb_autoloaded:Head, Property)
    ).
perform(current_op(Priority, Type, Name), Site) :-
    owner(Site, '$kb_declaration', Unit),
    current_op(Priority, Type, Unit:Name).
perform(current_prolog_flag(Flag, Value), Site) :-
    current_prolog_flag(Flag, InForce),
    (   Flag == unknown, owner(Site, '$kb_declaration', Unit), unit_property(Unit, flag(Flag, Own))
    ->  Value = Own
    ;   Value = InForce
    ).
perform(current_arithmetic_function(Function), _) :-
    current_arithmetic_function(system:Function).
perform(exists_source(Source), Site) :-
    must_be(ground, Source),
    (   Source = library(Path)
    ->  once(( safe_library(Path, _) ; needless_library(Path) ))
    ;   refuse(Site, exists_source(Source))
    ).
perform(frozen(Term, Goal), _) :-
    frozen(Term, Guarded),
    unguarded(Guarded, Written),
    Goal = Written.
perform(get_attr(Variable, Module, Value), _) :-
    get_attr(Variable, Module, Held),
    unguarded(Held, Copy),
    Value = Copy.
perform(get_attrs(Variable, Attributes), _) :-
    get_attrs(Variable, Held),
    unguarded(Held, Copy),
    Attributes = Copy.

own_property(Unit, Head, Property) :-
    functor(Head, Name, Arity),
    (   unit_property(Unit, wrapped(Name, Arity))
    ->  (   Property = number_of_clauses(Count),
            functor(Any, Name, Arity),
            aggregate_all(count, visible_clause(Unit, Any, _, _), Count)
        ;   predicate_property(Unit:Head, Property),
            Property \= number_of_clauses(_),
            Property \= wrapped(_)
        )
    ;   predicate_property(Unit:Head, Property)
    ).

%!  own_predicate(+Site, ?Indicator) is nondet.
%
%   Indicator is a predicate that the user has defined, as seen from Site.

own_predicate(Site, Name/Arity) :-
    arg(1, Site, Here),
    owner(Site, '$kb_any', There),
    ( Unit = Here ; There \== Here, Unit = There ),
    current_predicate(Unit:Name/Arity),
    \+ sub_atom(Name, 0, _, _, $),
    functor(Head, Name, Arity),
    unit_defines(Unit, Head),
    \+ is_banned(Site, Head, _).
