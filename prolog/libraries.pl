:- module(kb_libraries,
          [ safe_library/2,             % ?Path, ?Module
            safe_module/1,              % +Module
            library_predicate/2,        % +Goal, -Module
            meta_arguments/2            % +Goal, -Specifiers
          ]).

/** <module> The libraries that sandboxed rules may use

Loading a library runs its directives, so only these are ever loaded on behalf of untrusted rules.
*/

% Names are looked up here, so that asking about one never imports it into a unit.
:- set_module(kb_autoloaded:base(system)).

%!  safe_library(?Path, ?Module) is nondet.
%
%   library(Path), which defines Module, only computes.

safe_library(aggregate,          aggregate).
safe_library(apply,              apply).
safe_library(apply_macros,       apply_macros).
safe_library(assoc,              assoc).
safe_library(clpb,               clpb).
safe_library(clpfd,              clpfd).
safe_library(ctypes,             ctypes).
safe_library(dcg/basics,         dcg_basics).
safe_library(dcg/high_order,     dcg_high_order).
safe_library(dif,                dif).
safe_library(error,              error).
safe_library(heaps,              heaps).
safe_library(lists,              lists).
safe_library(occurs,             occurs).
safe_library(option,             swi_option).
safe_library(ordsets,            ordsets).
safe_library(pairs,              pairs).
safe_library(random,             random).
safe_library(rbtrees,            rbtrees).
safe_library(solution_sequences, solution_sequences).
safe_library(sort,               sort).
safe_library(tabling,            tabling).
safe_library(terms,              terms).
safe_library(ugraphs,            ugraphs).
safe_library(when,               when).
safe_library(yall,               yall).

%!  safe_module(+Module) is semidet.
%
%   Module is part of the system or a safe library. Each of its predicates still needs a check.

safe_module(Module) :-
    (   safe_library(_, Module)
    ->  true
    ;   module_property(Module, class(system))
    ).

%!  library_predicate(+Goal, -Module) is semidet.
%
%   Goal is built in or autoloads from a safe library, and Module defines it.

library_predicate(Goal, Module) :-
    Goal \= _:_,
    predicate_property(kb_autoloaded:Goal, implementation_module(Module)),
    safe_module(Module),
    predicate_property(kb_autoloaded:Goal, defined),
    !.

%!  meta_arguments(+Goal, -Specifiers) is semidet.
%
%   Goal is a library_predicate/2 with these meta_predicate/1 argument specifiers.

meta_arguments(Goal, Specifiers) :-
    library_predicate(Goal, _),
    predicate_property(kb_autoloaded:Goal, meta_predicate(Head)),
    Head =.. [_|Specifiers].
