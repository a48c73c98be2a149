:- module(kb_policy,
          [ library_verdict/4,          % +Unit, +Module, +Goal, -Verdict
            qualified_safe/2            % +Module, +Goal
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- autoload(library(sandbox), [safe_goal/1]).
:- use_module('../worker/goals', [goal_indicator/2]).
:- use_module('../worker/isolation', [isolated/1]).
:- use_module('../worker/units', [unit_property/2]).
:- use_module(libraries).

/** <module> Which built-in and library predicates a sandboxed unit may call

A verdict is on a predicate, whatever its arguments. library(sandbox) is the judge, with two lists
beside it. It is made for programs that have a thread to themselves, so denied/2 adds what would let
units that share a process reach one another, or run a goal that no guard sees. And it does not know
all that is harmless, which reviewed/2 adds.
*/

:- dynamic judged/4.                    % Name, Arity, Module, Specifiers or `forbidden`

%!  library_verdict(+Unit, +Module, +Goal, -Verdict) is det.
%
%   In Unit, Goal calls a predicate of Module. Verdict is plain(Goal), `forbidden`, `undefined`, or
%   calls(Specifiers) if it is safe when the goals among its arguments are.

library_verdict(Unit, Module, Goal, Verdict) :-
    (   memberchk(Module, [kbengine, kb_agents]), unit_property(Unit, program)
    ->  Found = []
    ;   unit_property(Unit, trusted)
    ->  specifiers(Unit, Goal, Found)
    ;   judgement(Unit, Module, Goal, Found)
    ),
    (   Found == forbidden
    ->  ( is_namesake(Module, Goal) -> Verdict = undefined ; Verdict = forbidden )
    ;   member(Specifier, Found), is_goal(Specifier)
    ->  Verdict = calls(Found)
    ;   Verdict = plain(Goal)
    ).

%   A program that calls pipe/2 or main/0 means a predicate of its own. One that calls
%   process_create/3 or readln/1 means the library's, whose name is no common word.

is_namesake(Module, Goal) :-
    \+ module_property(Module, class(system)),
    goal_indicator(Goal, Name/_),
    \+ sub_atom(Name, _, _, _, '_'),
    \+ memberchk(Name, [debug, listing, nodebug, nospy, readln, reconsult, sformat, shell, spy]).

is_goal(Specifier) :-
    ( integer(Specifier) -> true ; memberchk(Specifier, [^, //]) ).

%!  qualified_safe(+Module, +Goal) is semidet.
%
%   Module:Goal is safe. It runs in the other module, so it may only be one that takes no context.

qualified_safe(kb_values, Goal) :-
    !,
    predicate_property(kb_values:Goal, exported).
qualified_safe(Module, Goal) :-
    safe_library(Path, Module),
    use_module(library(Path), []),
    goal_indicator(Goal, Indicator),
    module_property(Module, exports(Exports)),
    memberchk(Indicator, Exports),
    predicate_property(Module:Goal, implementation_module(Home)),
    \+ predicate_property(Module:Goal, transparent),
    judgement(Module, Home, Goal, Found),
    Found \== forbidden,
    !.

judgement(Unit, Module, Goal, Found) :-
    goal_indicator(Goal, Name/Arity),
    (   judged(Name, Arity, Module, Known)
    ->  Found = Known
    ;   functor(General, Name, Arity),
        ( is_safe(Unit, Module, General, Specifiers) -> Found = Specifiers ; Found = forbidden ),
        assertz(judged(Name, Arity, Module, Found))
    ).

is_safe(Unit, Module, Goal, Specifiers) :-
    goal_indicator(Goal, Indicator),
    \+ is_denied(Indicator),
    (   reviewed(Module, Indicators), memberchk(Indicator, Indicators)
    ->  specifiers(Unit, Goal, Specifiers)
    ;   safe_module(Module),
        specifiers(Unit, Goal, Specifiers),
        passes(Unit, Goal, Specifiers)
    ),
    \+ memberchk(:, Specifiers).

%   Asking Unit about a predicate would import it, and so keep Unit from defining its own.

specifiers(Unit, Goal, Specifiers) :-
    asked(Unit, Goal, Asked),
    (   predicate_property(Asked, meta_predicate(Head))
    ->  Head =.. [_|Specifiers]
    ;   Specifiers = []
    ).

asked(Unit, Goal, Module:Goal) :-
    goal_indicator(Goal, Indicator),
    ( current_predicate(Unit:Indicator) -> Module = Unit ; Module = kb_autoloaded ).

%   library(sandbox) sees Goal with inert stand-ins for the goals among its arguments.

passes(Unit, Goal, Specifiers) :-
    asked(Unit, Goal, Module:_),
    isolated(( ignore(( Goal =.. [_|Inert], maplist(inert_for, Specifiers, Inert) )),
               catch(safe_goal(Module:(true, Goal)), error(_, _), fail)
             )).

inert_for(Specifier, Argument) :-
    (   memberchk(Specifier, [0, ^])
    ->  Argument = true
    ;   is_goal(Specifier)
    ->  Argument = kb_policy:inert
    ;   true
    ).

:- public inert/1, inert/2, inert/3, inert/4, inert/5, inert/6, inert/7.

inert(_).
inert(_, _).
inert(_, _, _).
inert(_, _, _, _).
inert(_, _, _, _, _).
inert(_, _, _, _, _, _).
inert(_, _, _, _, _, _, _).

is_denied(Name/Arity) :-
    (   denied(_, Indicators),
        memberchk(Name/Arity, Indicators)
    ;   sub_atom(Name, 0, _, _, $)
    ),
    !.

denied(stops_the_worker,  [abort/0]).
denied(loads_files,       [use_module/1, use_module/2, load_files/2]).
denied(changes_settings,  [ set_prolog_flag/2, set_prolog_stack/2, cancel_halt/1, license/2,
                            gc_file_search_cache/1, verbose_expansion/1 ]).
denied(sees_shared_state, [import_module/2, gensym/2]).
denied(outlives_the_call, [ at_halt/1, (thread_initialization)/1, register_iri_scheme/3,
                            residual_goals/1, undo/1 ]).
denied(runs_hidden_goals, [ print_message/2, message_to_string/2, put_attr/3, term_expansion/2,
                            term_expansion/4, goal_expansion/2, goal_expansion/4 ]).

%   reviewed(?Module, ?Indicators): these touch nothing but their arguments and the standard output.

reviewed(system,
         [ nl/0, print/1, put/1, put_char/1, put_code/1, tab/1, write/1, write_canonical/1,
           writeq/1, flush_output/0, (\=@=)/2, bounded_number/3, collation_key/2, copy_term_nat/4,
           divmod/4, float_parts/4, get_string_code/3, is_most_general_term/1, same_term/2,
           string_bytes/3, term_singletons/2, text_concat/3, text_to_string/2, ttyflush/0,
           var_number/2, wildcard_match/2, trim_stacks/0, is_trie/1, trie_new/1, trie_insert/2,
           trie_insert/3, trie_update/3, trie_lookup/3, trie_delete/3, trie_gen/2, trie_gen/3 ]).
reviewed('$syspreds', [garbage_collect/0, snapshot/1, transaction/1]).
reviewed('$dcg', [dcg_translate_rule/4]).
reviewed(backward_compatibility,
         [ concat/3, concat_atom/2, concat_atom/3, string_to_atom/2, string_to_list/2, sumlist/2,
           subsumes_chk/2, checklist/2, sublist/3, merge_set/3, write_ln/1, displayq/1 ]).
reviewed(edinburgh, [display/1]).
reviewed(quintus, [otherwise/0, genarg/3, simple/1, abs/2, sqrt/2, pow/3]).
reviewed(clpb, [random_labeling/2]).
reviewed(dcg_basics, [float/3]).
reviewed(dcg_high_order, [sequence/4, sequence/5, sequence/7]).
reviewed(base64, [base64/2, base64url/2]).
reviewed(pcre, [ re_match/2, re_match/3, re_matchsub/3, re_matchsub/4, re_replace/4, re_split/3,
                 re_split/4, re_foldl/6 ]).
reviewed(simplex, [maximize/3, minimize/3]).
reviewed(sort, [locale_sort/2]).
reviewed(strings, [indent_lines/4]).
reviewed(writef, [writef/1, writef/2, swritef/2, swritef/3]).
