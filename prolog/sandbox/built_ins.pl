:- module(kb_built_ins,
          [ print_built_ins/0
          ]).
:- use_module(library(lists), [member/2, nth0/3]).
:- use_module('../worker/settings', [idle_flag/1]).
:- use_module(guard, [has_stand_in/2]).
:- use_module(libraries, [needless_library/1, safe_library/2]).
:- use_module(policy, [library_verdict/4]).
:- use_module(stand_ins, []).

/** <module> The rows of built_ins.tsv, as this SWI-Prolog gives them

The host reads programs without SWI-Prolog, so it asks that table what they call.
kbengine/syntax/built_ins.py describes the columns.
*/

%!  print_built_ins is det.
%
%   Print a row for each predicate of the system, and for each export of the libraries.

print_built_ins :-
    forall(row(Row), ( atomic_list_concat(Row, '\t', Line), writeln(Line) )).

row(Row) :-
    predicate_property(system:Goal, defined),
    functor(Goal, Name, _),
    \+ ( sub_atom(Name, 0, _, _, $), Name \== ($) ),
    predicate_row(system, system, Goal, Row).
row(Row) :-
    library(Path, Module),
    module_property(Module, exports(Exports)),
    member(Name/Arity, Exports),
    \+ sub_atom(Name, 0, _, _, $),
    functor(Goal, Name, Arity),
    (   is_autoloaded(Module, Goal)
    ->  Library = autoload,
        \+ ( needless_library(Path), use(Module, Goal, refused) )
    ;   format(atom(Library), "~w", [Path])
    ),
    predicate_row(Library, Module, Goal, Row).
row([operator, Library, Name, Type, Priority]) :-
    library(Path, Module),
    format(atom(Library), "~w", [Path]),
    module_property(Module, exported_operators(Operators)),
    member(op(Priority, Type, Names), Operators),
    ( is_list(Names) -> member(Name, Names) ; Name = Names ).
row([idle_flag, Prefix]) :-
    idle_flag(Prefix).

%   library(-Path, -Module): those of the sandbox, and those for --trust that change the syntax.

library(Path, Module) :-
    (   safe_library(Path, _), Path \= clp/_
    ;   needless_library(Path), Path \== tabling
    ;   member(Path, [bounds, coinduction, persistency, record, rewrite_term, tables, wfs, xpath])
    ),
    absolute_file_name(library(Path), File, [file_type(prolog), access(read), file_errors(fail)]),
    use_module(File, []),
    module_property(Module, file(File)).

is_autoloaded(Module, Goal) :-
    predicate_property(kb_autoloaded:Goal, implementation_module(Home)),
    predicate_property(Module:Goal, implementation_module(Home)).

predicate_row(Library, Module, Goal, [predicate, Library, Name, Arity, Goals, Id]) :-
    functor(Goal, Name, Arity),
    findall(Text, goal_argument(Module:Goal, Text), Texts),
    ( Texts == [] -> Goals = (-) ; atomic_list_concat(Texts, ' ', Goals) ),
    (   memberchk(Library, [system, autoload]), between(1, 2, Arity), \+ takes_an_id(Module, Goal)
    ->  Id = no_id
    ;   Id = (-)
    ).

goal_argument(Goal, Text) :-
    predicate_property(Goal, meta_predicate(Head)),
    Head =.. [_|Specifiers],
    nth0(Place, Specifiers, Specifier),
    added(Specifier, Count),
    format(atom(Text), "~d+~d", [Place, Count]).

added(Count, Count) :- integer(Count).
added(^, 0).
added(//, 2).

%   takes_an_id(+Module, +Goal): in the sandbox, Goal can hold with an id as its first argument.

takes_an_id(Module, Goal) :-
    Goal =.. [_, Id|Rest],
    ignore(Rest = [Value]),
    use(Module, Goal, Use),
    (   Use == stand_in
    ;   Use == run,
        member(Id, [a, '0', 0]),
        member(Value, [_, 0]),
        Probe = call_with_inference_limit(Module:Goal, 100 000, _),
        catch(with_output_to(string(_), Probe), _, fail)
    ),
    !.

use(Module, Goal, Use) :-
    predicate_property(Module:Goal, implementation_module(Home)),
    (   has_stand_in(Module, Goal)
    ->  Use = stand_in
    ;   library_verdict(Module, Home, Goal, Verdict), atom(Verdict)
    ->  Use = refused
    ;   Use = run
    ).
