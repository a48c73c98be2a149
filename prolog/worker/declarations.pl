:- module(kb_declarations,
          [ declare/2,                  % +Unit, +Declaration
            import_library/3,           % +Unit, +Declaration, -Aliases
            import_undefined/2          % +Unit, +Declaration
          ]).
:- use_module(library(apply), [convlist/3, exclude/3, include/3, partition/4]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [append/3]).
:- use_module('../sandbox/bans', [declare_bans/3]).
:- use_module('../sandbox/libraries', [needless_library/1, safe_library/2]).
:- use_module(goals, [contains/2]).
:- use_module(settings, [note_settings/1, unit_flag/3]).
:- use_module(units).

/** <module> What a unit may declare, and import
*/

%!  declare(+Unit, +Declaration) is det.
%
%   Make a `dynamic`, `discontiguous`, `table`, `op` or `set_prolog_flag` Declaration for Unit.
%
%   @throws kb_error(qualified(Declaration), nowhere) if it names a module.

declare(Unit, Declaration) :-
    (   contains(Declaration, _:_)
    ->  throw(kb_error(qualified(Declaration), nowhere))
    ;   declaration(Declaration, Unit)
    ->  true
    ;   domain_error(declaration, Declaration)
    ).

declaration('$kb_bans'(Bans, Sources), Unit) :-
    declare_bans(Unit, Bans, Sources).
declaration('$kb_needs_dynamic', Unit) :-
    set_unit_property(Unit, needs_dynamic).
declaration(dynamic(Predicates), Unit) :-
    dynamic(Unit:Predicates).
declaration(discontiguous(Predicates), Unit) :-
    discontiguous(Unit:Predicates).
declaration(table(Predicates), Unit) :-
    table(Unit:Predicates).
declaration(op(Priority, Type, Names), Unit) :-
    op(Priority, Type, Unit:Names),
    note_settings(Unit).
declaration(set_prolog_flag(Flag, Value), Unit) :-
    unit_flag(Flag, _, Type),
    must_be(Type, Value),
    forget_property(Unit, flag(Flag, _)),
    set_unit_property(Unit, flag(Flag, Value)),
    note_settings(Unit).

%!  import_library(+Unit, +Declaration, -Aliases) is semidet.
%
%   Honour a use_module/1,2 Declaration, if Unit may have that library. Its own predicates win.
%   SWI-Prolog defines `Name/Arity as Alias` by a clause that no guard would see, so in a sandboxed
%   unit Aliases are those clauses, for the caller to add.

import_library(Unit, Declaration, Aliases) :-
    library_wanted(Unit, Declaration, Path, Wanted),
    (   needless_library(Path), \+ unit_property(Unit, trusted)
    ->  Aliases = []
    ;   catch(import_wanted(Unit, Path, Wanted, Aliases), error(_, _), fail),
        note_settings(Unit)
    ).

library_wanted(Unit, Declaration, Path, Wanted) :-
    (   Declaration = use_module(library(Path))
    ->  Wanted = except([])
    ;   Declaration = use_module(library(Path), Wanted)
    ),
    ground(Path),
    once(( unit_property(Unit, trusted) ; safe_library(Path, _) ; needless_library(Path) )).

import_wanted(Unit, Path, Wanted, Aliases) :-
    exports(Path, Module, Exports),
    (   unit_property(Unit, trusted)
    ->  Renamed = [], Plain = Wanted
    ;   is_list(Wanted)
    ->  partition(subsumes_term(_ as _), Wanted, Renamed, Plain)
    ;   \+ contains(Wanted, _ as _),
        Renamed = [], Plain = Wanted
    ),
    convlist(alias(Module), Renamed, Aliases),
    (   Plain = except(Unwanted)
    ->  include(is_own(Unit), Exports, Own),
        append(Own, Unwanted, Left),
        use_module(Unit:library(Path), except(Left))
    ;   exclude(is_own(Unit), Plain, Imports),
        use_module(Unit:library(Path), Imports)
    ).

exports(Path, Module, Exports) :-
    use_module(library(Path), []),
    absolute_file_name(library(Path), File, [file_type(prolog), access(read)]),
    module_property(Module, file(File)),
    !,
    module_property(Module, exports(Exports)).

alias(Module, Indicator as Alias, (Head :- Module:Goal)) :-
    indicated(Indicator, Goal),
    Goal =.. [_|Arguments],
    Head =.. [Alias|Arguments].

is_own(Unit, Indicator) :-
    indicated(Indicator, Goal),
    unit_defines(Unit, Goal).

indicated(Name/Arity, Goal) :-
    functor(Goal, Name, Arity).
indicated(Name//Given, Goal) :-
    Arity is Given + 2,
    functor(Goal, Name, Arity).

%!  import_undefined(+Unit, +Declaration) is semidet.
%
%   As import_library/3, for a unit whose clauses are already guarded: a name that means something
%   there keeps its meaning.

import_undefined(Unit, Declaration) :-
    library_wanted(Unit, Declaration, Path, Wanted),
    (   unit_property(Unit, trusted)
    ->  import_library(Unit, Declaration, _)
    ;   needless_library(Path)
    ->  true
    ;   \+ contains(Wanted, _ as _),
        exports(Path, _, Exports),
        include(is_unresolved(Unit), Exports, Imports),
        import_library(Unit, use_module(library(Path), [op(_, _, _)|Imports]), _)
    ).

is_unresolved(Unit, Indicator) :-
    indicated(Indicator, Goal),
    predicate_property(Unit:Goal, implementation_module(Unit)).
