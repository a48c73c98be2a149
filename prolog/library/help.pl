:- module(kb_help,
          [ print_help/1                % +Topic
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(readutil), [read_file_to_string/3]).
:- use_module('../sandbox/guard', [goal_kind/3]).
:- use_module('../worker/host', [home_unit/1]).
:- use_module('../worker/units', [clause_place/2]).

/** <module> What help/1 prints

The words on a library predicate are the comment in its source, since SWI-Prolog is often installed
without its manual.
*/

%!  print_help(+Topic) is det.
%
%   Topic is Name, Name/Arity, or `kbengine` for a list of the engine's predicates.

print_help(Topic) :-
    must_be(nonvar, Topic),
    ( Topic = Name/Arity -> true ; Name = Topic ),
    must_be(atom, Name),
    findall(Text, topic_text(Name, Arity, Text), Found),
    sort(Found, Texts),
    ( Texts == [] -> format("There is no help on ~q.~n", [Topic]) ; maplist(writeln, Texts) ).

topic_text(kbengine, _, Text) :-
    !,
    setof(Arity, Module^engine_predicate(Module, Name/Arity), Arities),
    atomic_list_concat(Arities, ',', Listed),
    format(string(Text), "~q/~w", [Name, Listed]).
topic_text(Name, Arity, Text) :-
    ( home_unit(Unit) -> true ; Unit = kb_autoloaded ),
    between(0, 20, Arity),
    functor(Head, Name, Arity),
    goal_kind(site(Unit, asked), Head, Kind),
    (   Kind == own
    ->  own_text(Unit:Head, Name/Arity, Text)
    ;   engine_predicate(Module, Name/Arity)
    ->  library_text(Module:Head, Name/Arity, Text)
    ;   \+ memberchk(Kind, [forbidden, undefined]),
        member(Module, [kb_autoloaded, Unit]),
        predicate_property(Module:Head, defined)
    ->  library_text(Module:Head, Name/Arity, Text)
    ).

engine_predicate(Module, Indicator) :-
    member(Module, [kbengine, kb_agents]),
    module_property(Module, exports(Exports)),
    member(Indicator, Exports).

own_text(Goal, Indicator, Text) :-
    (   nth_clause(Goal, _, Reference), clause_place(Reference, at(Source, Line)), Line > 0
    ->  format(string(Text), "~q is defined at ~w:~d.", [Indicator, Source, Line])
    ;   format(string(Text), "~q is defined in the knowledge base.", [Indicator])
    ).

library_text(Goal, Indicator, Text) :-
    (   source_comment(Goal, Indicator, Comment)
    ->  Text = Comment
    ;   Manual = 'https://www.swi-prolog.org/pldoc/man',
        format(string(Text), "~q is built in. See ~w", [Indicator, Manual])
    ).

%   A PlDoc comment has a header, such as `%!  last(?List, ?Last)`, for each predicate that it covers.

source_comment(Goal, Name/Arity, Comment) :-
    predicate_property(Goal, file(File)),
    exists_file(File),
    read_file_to_string(File, Source, [encoding(utf8)]),
    atomic_list_concat(Paragraphs, '\n\n', Source),
    member(Paragraph, Paragraphs),
    split_string(Paragraph, "\n", "", Lines),
    once(( member(Line, Lines), is_header(Line, Name, Arity) )),
    findall(Words, ( member(Each, Lines), comment_words(Each, Words) ), Parts),
    atomics_to_string(Parts, Comment).

is_header(Line, Name, Arity) :-
    ( string_concat("%!", Header, Line) ; string_concat("%%", Header, Line) ),
    split_string(Header, "(,", " \t", [Word|Arguments]),
    atom_string(Name, Word),
    length(Arguments, Arity).

comment_words(Line, Words) :-
    string_concat("%", Rest, Line),
    split_string(Rest, "", "%! \t", [Bare]),
    ( sub_string(Rest, 0, 1, _, Mark), memberchk(Mark, ["!", "%"]) -> Indent = "" ; Indent = "  " ),
    Bare \== "",
    atomics_to_string([Indent, Bare, "\n"], Words).
