:- module(kb_libraries,
          [ safe_library/2,             % ?Path, ?Module
            needless_library/1,         % ?Path
            safe_module/1,              % +Module
            unit_defines/2,             % +Unit, +Goal
            library_predicate/2,        % +Goal, -Module
            meta_arguments/2,           % +Goal, -Specifiers
            argument_uses/2             % +Goal, -Uses
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../worker/goals', [goal_indicator/2]).

/** <module> What is known of built-in and library predicates

Loading a library runs its directives, so only the safe ones are loaded for untrusted rules.
*/

% Names are looked up here, so that asking about one never imports it into a unit.
:- set_module(kb_autoloaded:base(system)).

%!  safe_library(?Path, ?Module) is nondet.
%
%   library(Path), which defines Module, only computes.

safe_library(aggregate,          aggregate).
safe_library(apply,              apply).
safe_library(assoc,              assoc).
safe_library(base32,             base32).
safe_library(base64,             base64).
safe_library(clpb,               clpb).
safe_library(clpfd,              clpfd).
safe_library(clpq,               clpq).
safe_library(clpr,               clpr).
safe_library(ctypes,             ctypes).
safe_library(date,               date).
safe_library(dcg/basics,         dcg_basics).
safe_library(dcg/high_order,     dcg_high_order).
safe_library(dicts,              dicts).
safe_library(dif,                dif).
safe_library(error,              error).
safe_library(hashtable,          hashtable).
safe_library(heaps,              heaps).
safe_library(isub,               isub).
safe_library(lists,              lists).
safe_library(md5,                md5).
safe_library(nb_rbtrees,         nb_rbtrees).
safe_library(nb_set,             nb_set).
safe_library(occurs,             occurs).
safe_library(option,             swi_option).
safe_library(ordsets,            ordsets).
safe_library(oset,               oset).
safe_library(pairs,              pairs).
safe_library(pcre,               pcre).
safe_library(porter_stem,        porter_stem).
safe_library(random,             random).
safe_library(rbtrees,            rbtrees).
safe_library(simplex,            simplex).
safe_library(solution_sequences, solution_sequences).
safe_library(sort,               sort).
safe_library(strings,            strings).
safe_library(terms,              terms).
safe_library(ugraphs,            ugraphs).
safe_library(utf8,               utf8).
safe_library(varnumbers,         varnumbers).
safe_library(when,               when).
safe_library(writef,             writef).
safe_library(yall,               yall).
safe_library(clp/Name,           Name) :- member(Name, [clpb, clpfd, clpq, clpr]).

%!  needless_library(?Path) is nondet.
%
%   What the sandbox allows of library(Path) is there without importing it.

needless_library(Path) :-
    member(Path, [ ansi_term, apply_macros, backcomp, debug, edinburgh, gensym, listing, quintus,
                   readutil, statistics, tabling ]).

%!  safe_module(+Module) is semidet.
%
%   Module is part of the system or a safe library. Each of its predicates still needs a check.

safe_module(Module) :-
    (   safe_library(_, Module)
    ->  true
    ;   module_property(Module, class(system))
    ->  true
    ;   module_property(Module, file(File)),        % clpq and clpr export from modules below them
        file_directory_name(File, Folder),
        file_base_name(Folder, Name),
        memberchk(Name, [clpq, clpr, clpqr])
    ).

%!  unit_defines(+Unit, +Goal) is semidet.
%
%   Goal calls a predicate of Unit's own. Asking loads no library.

unit_defines(Unit, Goal) :-
    goal_indicator(Goal, Indicator),
    current_predicate(Unit:Indicator),
    predicate_property(Unit:Goal, implementation_module(Unit)),
    !.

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

%!  argument_uses(+Goal, -Uses) is det.
%
%   What a built-in or library Goal looks at in each argument that is not a goal:
%
%     - all: everything in it. This is taken to be so unless it is listed here;
%     - top: only its outermost term, or the cells of a list;
%     - none: nothing;
%     - item, items: nothing in this term or list, which it may move or unify with another;
%     - keys: the keys of its pairs;
%     - name: the first item of its list;
%     - template: what it aggregates;
%     - later: everything, even what is bound after the call.

argument_uses(Goal, Uses) :-
    goal_indicator(Goal, Name/Arity),
    length(Uses, Arity),
    (   subsumes_term(sort(1, _, _, _), Goal)
    ->  Uses = [all, all, keys, all]
    ;   Pattern =.. [Name|Uses], uses(Pattern)
    ->  true
    ;   each_argument(Name, Use)
    ->  maplist(=(Use), Uses)
    ;   maplist(=(all), Uses)
    ).

each_argument(Name, top) :-
    memberchk(Name, [ functor, compound_name_arity, length, proper_length, same_length, maplist,
                      include, exclude, partition, convlist, predsort, map_list_to_pairs, map_assoc,
                      assoc_to_keys, assoc_to_list, assoc_to_values, phrase ]).
each_argument(Name, none) :-
    memberchk(Name, [assert, asserta, assertz, retractall, catch, throw, freeze, when]).
each_argument(Name, items) :-
    memberchk(Name, [ append, reverse, permutation, flatten, prefix, pairs_keys, pairs_values,
                      pairs_keys_values ]).
each_argument(Name, later) :-
    ( memberchk(Name, [dif, in, ins, all_different, all_distinct]) ; sub_atom(Name, 0, _, _, #) ).

uses(Test) :-
    memberchk(Test, [ atom(top), atomic(top), callable(top), compound(top), float(top),
                      integer(top), is_list(top), nonvar(top), number(top), rational(top),
                      string(top), var(top) ]).
uses(top =.. name).
uses(compound_name_arguments(top, all, top)).
uses(arg(all, top, all)).
uses(copy_term(none, all)).
uses(findall(none, none, all)).
uses(findall(none, none, all, none)).
uses(findnsols(all, none, none, all)).
uses(bagof(none, none, all)).
uses(aggregate(template, none, all)).
uses(aggregate(template, all, none, all)).
uses(aggregate_all(template, none, all)).
uses(aggregate_all(template, all, none, all)).
uses(foldl(none, top, none, none)).
uses(foldl(none, top, top, none, none)).
uses(foldl(none, top, top, top, none, none)).
uses(foldl(none, top, top, top, top, none, none)).
uses(scanl(none, top, none, top)).
uses(last(items, item)).
uses(nextto(item, item, items)).
uses(nth0(all, items, item)).
uses(nth0(all, items, item, items)).
uses(nth1(all, items, item)).
uses(nth1(all, items, item, items)).
uses(select(item, items, items)).
uses(select(item, items, item, items)).
uses(selectchk(item, items, items)).
uses(option(all, top)).
uses(option(all, top, none)).
uses(keysort(keys, all)).
uses(group_pairs_by_key(keys, all)).
uses(list_to_assoc(keys, all)).
uses(get_assoc(all, top, all)).
uses(put_assoc(all, top, none, all)).
