:- module(kb_output,
          [ output_goal/1,              % +Goal
            output/2                    % +Goal, +Site
          ]).
:- use_module(library(apply), [include/3, maplist/3, maplist/4]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/3, member/2]).
:- autoload(library(listing), [portray_clause/3]).
:- use_module('../worker/faults', [refuse/2]).
:- use_module('../worker/goals', [contains/2, goal_indicator/2]).
:- use_module('../worker/host', [owner/3]).
:- use_module('../worker/names', [variable_names/2]).
:- use_module(database, [own_clause/4]).
:- use_module(guard, [late/2]).
:- use_module(libraries, [safe_module/1]).
:- use_module(reflection, [own_predicate/2]).

/** <module> Printing and parsing in the sandbox

Text goes to the standard streams, which the host collects, or into a term. No directive or option
that names a goal is allowed.
*/

%!  output_goal(+Goal) is semidet.
%!  output(+Goal, +Site) is semidet.
%
%   Goal is one of these built-ins, and is true at Site.

output_goal(Goal) :-
    ( to_stream(Goal) -> true ; \+ \+ clause(perform(Goal, _), _) ).

output(Goal, Site) :-
    (   to_stream(Goal)
    ->  arg(1, Goal, Stream),
        allow(Site, Goal, is_stream_name(Stream)),
        call(Goal)
    ;   perform(Goal, Site)
    ).

to_stream(display(_, _)).
to_stream(flush_output(_)).
to_stream(nl(_)).
to_stream(print(_, _)).
to_stream(put_char(_, _)).
to_stream(put_code(_, _)).
to_stream(tab(_, _)).
to_stream(write(_, _)).
to_stream(write_canonical(_, _)).
to_stream(writeln(_, _)).
to_stream(writeq(_, _)).

perform(format(Template), Site) :-
    perform(format(Template, []), Site).
perform(format(Template, Arguments), Site) :-
    text_to_string(Template, Text),
    allow(Site, format(_, _), \+ calls_a_goal(Text)),
    format(Text, Arguments).
perform(format(Output, Template, Arguments), Site) :-
    text_to_string(Template, Text),
    allow(Site, format(_, _, _), ( is_output(Output), \+ calls_a_goal(Text) )),
    format(Output, Text, Arguments).
perform(ansi_format(_, Template, Arguments), Site) :-
    perform(format(Template, Arguments), Site).
perform(print_message(Kind, Message), Site) :-
    (   message_prefix(Kind, Prefix)
    ->  catch(message_text(Message, Site, Text), error(_, _), term_to_atom(Message, Text)),
        format(user_error, "~N~w~w~n", [Prefix, Text])
    ;   true
    ).
perform(current_output(current_output), _).
perform(with_output_to(Output, Goal), Site) :-
    allow(Site, with_output_to(_, _), is_output(Output)),
    with_output_to(Output, late(Site, Goal)).
perform(write_term(Term, Options), Site) :-
    perform(write_term(current_output, Term, Options), Site).
perform(write_term(Stream, Term, Options), Site) :-
    allow(Site, write_term(_, _, _), ( is_stream_name(Stream), plain_options(Options, Plain) )),
    write_term(Stream, Term, Plain).
perform(term_string(Term, Text, Options), Site) :-
    allow(Site, term_string(_, _, _), plain_options(Options, Plain)),
    term_string(Term, Text, Plain).
perform(read_term_from_atom(Text, Term, Options), Site) :-
    allow(Site, read_term_from_atom(_, _, _), plain_options(Options, Plain)),
    read_term_from_atom(Text, Term, Plain).
perform(portray_clause(Term), Site) :-
    perform(portray_clause(current_output, Term), Site).
perform(portray_clause(Stream, Term), Site) :-
    allow(Site, portray_clause(_, _), is_stream_name(Stream)),
    print_clause(Stream, Term, _).
perform(listing, Site) :-
    perform(listing(_/_), Site).
perform(listing(Wanted), Site) :-
    must_be(nonvar, Wanted),
    (   is_list(Wanted)
    ->  forall(member(Each, Wanted), perform(listing(Each), Site))
    ;   listed_pattern(Wanted, Pattern),
        findall(Pattern, own_predicate(Site, Pattern), Found),
        sort(Found, Indicators),
        forall(member(Indicator, Indicators), list_predicate(Site, Indicator))
    ).

%   The message system runs the goals that a term may hold, so it never sees one of a unit's.

message_prefix(Kind, Prefix) :-
    atom(Kind),
    memberchk(Kind-Prefix, [error-'ERROR: ', warning-'Warning: ', informational-'% ', help-'']).

message_text(Message, Site, Text) :-
    (   subsumes_term(format(_, _), Message)
    ->  Message = format(Template, Arguments),
        perform(format(string(Text), Template, Arguments), Site)
    ;   term_to_atom(Message, Text)
    ).

listed_pattern(Wanted, Pattern) :-
    (   Wanted = _/_
    ->  Pattern = Wanted
    ;   Wanted = Name//Given
    ->  Arity is Given + 2,
        Pattern = Name/Arity
    ;   Pattern = Wanted/_
    ).

allow(Site, Goal, Test) :-
    ( call(Test) -> true ; refuse(Site, Goal) ).

is_stream_name(Stream) :-
    must_be(nonvar, Stream),
    memberchk(Stream, [current_output, user_output, user_error]).

is_output(Output) :-
    (   compound(Output)
    ->  memberchk(Output, [atom(_), string(_), codes(_), codes(_, _), chars(_), chars(_, _)])
    ;   is_stream_name(Output)
    ).

%   ~@ calls its argument, and ~W takes write options, which may name a goal.

calls_a_goal(Text) :-
    string_codes(Text, Codes),
    append(_, [0'~|Rest], Codes),
    calling_directive(Rest, _).

calling_directive --> ( "@" ; "W" ).
calling_directive --> "`", [_], calling_directive.
calling_directive --> [Code], { memberchk(Code, `0123456789*:`) }, calling_directive.

plain_options(Options, Plain) :-
    must_be(list, Options),
    maplist(plain_option, Options, Plain).

plain_option(Option, Plain) :-
    must_be(compound, Option),
    ( Option = (Name = Value) -> must_be(atom, Name) ; Option =.. [Name, Value] ),
    memberchk(Name, [ cycles, dotlists, double_quotes, fullstop, ignore_ops, max_depth, nl,
                      no_lists, numbervars, partial, portray, priority, quoted, singletons,
                      spacing, variable_names, variables ]),
    Plain =.. [Name, Value].

%   print_clause(+Stream, +Term, ?Names): Names may name the variables of Term, in order.

print_clause(Stream, Term, Names) :-
    copy_term_nat(Term, Clause),
    term_variables(Clause, Variables),
    ( maplist(binding, Names, Variables, Pairs) -> include(is_named, Pairs, Named) ; Named = [] ),
    (   loads_no_library(Clause)
    ->  portray_clause(Stream, Clause, [module(kb_listed), variable_names(Named)])
    ;   \+ \+ ( numbervars(Clause, 0, _), format(Stream, "~p.~n", [Clause]) )
    ).

binding(Name, Variable, Name = Variable).

is_named(Name = _) :-
    atom(Name).

%   portray_clause/3 asks about each goal that it lays out, which loads that goal's library. So
%   kb_listed gets an empty predicate in the place of an unsafe one. That cannot help Module:Goal.

loads_no_library(Clause) :-
    forall(( contains(Clause, Part), is_from_unsafe_library(Part) ),
           ( \+ contains(Clause, _:_), goal_indicator(Part, Stub), dynamic(kb_listed:Stub) )).

is_from_unsafe_library(Goal) :-
    callable(Goal),
    Goal \= _:_,
    goal_indicator(Goal, Name/Arity),
    functor(Head, Name, Arity),
    predicate_property(kb_autoloaded:Head, implementation_module(Module)),
    Module \== kb_autoloaded,
    \+ current_predicate(system:Name/Arity),
    \+ safe_module(Module).

list_predicate(Site, Name/Arity) :-
    functor(Head, Name, Arity),
    owner(Site, Head, Unit),
    (   predicate_property(Unit:Head, dynamic)
    ->  format(":- dynamic ~q.~n~n", [Name/Arity])
    ;   true
    ),
    forall(own_clause(Unit, Head, Body, Reference),
           (   ignore(variable_names(Reference, Names)),
               print_clause(current_output, (Head :- Body), Names)
           )),
    nl.
