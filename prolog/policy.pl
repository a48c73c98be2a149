:- module(kb_policy,
          [ verdict/3                   % +Unit, +Goal, -Verdict
          ]).
:- use_module(library(apply), [foldl/6]).
:- use_module(library(lists), [append/3]).
:- use_module(library(sandbox), [safe_goal/1]).
:- use_module(goals).
:- use_module(libraries).
:- use_module(units, [unit_defines/2]).

/** <module> Which built-in and library goals a sandboxed unit may call

library(sandbox) is the judge. It is made for programs that have a thread to themselves, so this
module also denies what would let units that share a process reach one another, and the few
predicates that can run a goal which library(sandbox) never sees. It adds printing, which the
host captures.
*/

:- dynamic always_safe/3.               % Name, Arity, Module

%!  verdict(+Unit, +Goal, -Verdict) is det.
%
%   Judge a Goal that Unit does not define. Verdict is one of:
%
%     - calls(Goals): safe if these Goals are;
%     - unknown: it depends on an argument that is not yet bound;
%     - forbidden;
%     - undefined.

verdict(Unit, Goal, Verdict) :-
    (   special(Goal, Unit, Special)
    ->  Verdict = Special
    ;   predicate_property(Unit:Goal, implementation_module(Module)),
        Module \== Unit
    ->  (   safe_module(Module),
            \+ denied(Goal),
            library_calls(Unit, Module, Goal, Calls)
        ->  Verdict = calls(Calls)
        ;   Verdict = forbidden
        )
    ;   Verdict = undefined
    ).

denied(Goal) :-
    goal_indicator(Goal, Name/Arity),
    (   denied(_, Indicators),
        memberchk(Name/Arity, Indicators)
    ;   sub_atom(Name, 0, _, _, $)
    ),
    !.

denied(stops_the_worker,  [abort/0]).
denied(loads_files,       [use_module/1, use_module/2, load_files/2]).
denied(changes_settings,  [set_prolog_flag/2, set_prolog_stack/2, abolish_all_tables/0]).
denied(sees_shared_state, [b_getval/2, nb_getval/2, nb_current/2, import_module/2]).
denied(runs_hidden_goals,
       [print_message/2, message_to_string/2, term_string/3, put_attr/3, undo/1]).
denied(alters_checked_goals,
       [setarg/3, nb_setarg/3, nb_linkarg/3, b_set_dict/3, nb_set_dict/3, nb_link_dict/3]).


                /*******************************
                *         SPECIAL CASES        *
                *******************************/

special(Module:Goal, _, Verdict) :-
    (   atom(Module), callable(Goal), qualified_safe(Module, Goal)
    ->  Verdict = calls([])
    ;   Verdict = forbidden
    ).
special(Goal, _, calls([])) :-
    harmless(Goal).
special(Goal, _, calls([Called])) :-
    compound(Goal),
    (   compound_name_arguments(Goal, call, [Closure|Arguments])
    ;   lambda(Goal, Closure, Arguments)
    ),
    extended(Closure, Arguments, Called).
special(Goal, Unit, Verdict) :-
    database(Goal, Fact),
    (   var(Fact)
    ->  Verdict = unknown
    ;   own_fact(Unit, Fact)
    ->  Verdict = calls([])
    ;   Verdict = forbidden
    ).
special(format(Template), _, Verdict) :-
    format_verdict(current_output, Template, Verdict).
special(format(Template, _), _, Verdict) :-
    format_verdict(current_output, Template, Verdict).
special(format(Output, Template, _), _, Verdict) :-
    format_verdict(Output, Template, Verdict).

%   A qualified goal runs in the other module, so it may only be one that takes no context.

qualified_safe(kb_values, Goal) :-
    !,
    predicate_property(kb_values:Goal, exported).
qualified_safe(Module, Goal) :-
    safe_library(_, Module),
    library_predicate(Goal, Module),
    \+ predicate_property(Module:Goal, transparent),
    library_calls(Module, Module, Goal, []).

harmless(nl).
harmless(print(_)).
harmless(put_char(_)).
harmless(tab(_)).
harmless(write(_)).
harmless(write_canonical(_)).
harmless(writeq(_)).
harmless(flush_output).
harmless(current_op(_, _, _)).
harmless(text_concat(_, _, _)).
harmless(text_to_string(_, _)).
harmless(_ \=@= _).
harmless(concat_atom(_, _)).            % old names, from a library that is not safe as a whole
harmless(concat_atom(_, _, _)).
harmless(string_to_atom(_, _)).
harmless(sumlist(_, _)).

database(assert(Fact), Fact).
database(asserta(Fact), Fact).
database(assertz(Fact), Fact).
database(retract(Fact), Fact).
database(retractall(Fact), Fact).
database(clause(Fact, _), Fact).

%   A fact about a new predicate declares it, so that a later goal may call it.

own_fact(Unit, Fact) :-
    callable(Fact),
    goal_indicator(Fact, Name/Arity),
    \+ memberchk(Name, [:, :-, =>, ?=>]),
    predicate_property(Unit:Fact, implementation_module(Unit)),
    ( unit_defines(Unit, Fact) -> true ; dynamic(Unit:Name/Arity) ).

format_verdict(Output, Template, Verdict) :-
    (   ( var(Output) ; \+ ground(Template) )
    ->  Verdict = unknown
    ;   ( memberchk(Output, [user_output, user_error]) ; passes(system, format(Output, "", [])) ),
        catch(text_to_string(Template, Text), error(_, _), fail),
        string_codes(Text, Codes),
        \+ ( append(_, [0'~|Rest], Codes), calling_directive(Rest, _) )
    ->  Verdict = calls([])
    ;   Verdict = forbidden
    ).

%   ~@ calls its argument, and ~W takes write options, which may name a goal.

calling_directive --> ( "@" ; "W" ).
calling_directive --> "`", [_], calling_directive.
calling_directive --> [Code], { memberchk(Code, `0123456789*:`) }, calling_directive.


                /*******************************
                *        LIBRARY(SANDBOX)      *
                *******************************/

%   library_calls(+Unit, +Module, +Goal, -Calls): Goal, defined in Module, is safe if Calls are.
%   library(sandbox) sees Goal with inert stand-ins for the goals among its arguments.

library_calls(Unit, Module, Goal, Calls) :-
    goal_indicator(Goal, Name/Arity),
    functor(General, Name, Arity),
    (   predicate_property(Unit:Goal, meta_predicate(Head))
    ->  Head =.. [_|Specifiers],
        Goal =.. [_|Arguments],
        foldl(stand_in, Specifiers, Arguments, Inert, Calls, []),
        Specific =.. [Name|Inert],
        General =.. [_|Unbound],
        foldl(stand_in, Specifiers, _, Unbound, _, [])
    ;   Calls = [],
        Specific = Goal
    ),
    (   always_safe(Name, Arity, Module)
    ->  true
    ;   passes(Unit, General)
    ->  assertz(always_safe(Name, Arity, Module))
    ;   passes(Unit, Specific)
    ).

%   stand_in(+Specifier, ?Argument, -Inert)//: the list holds the goal that Argument stands for.
%   Fails for an argument that is module-sensitive in some other way.

stand_in(Specifier, Goal, true) -->
    { Specifier == 0 ; Specifier == ^ },
    !,
    [Goal].
stand_in(Count, Closure, kb_policy:inert) -->
    { integer(Count) },
    !,
    { length(Arguments, Count), extended(Closure, Arguments, Goal) },
    [Goal].
stand_in(//, Body, kb_policy:inert) -->
    !,
    { grammar_goal(Body, Goal) },
    [Goal].
stand_in(Specifier, Argument, Argument) -->
    { Specifier \== (:) }.

grammar_goal(Body, Goal) :-
    (   var(Body)
    ->  Goal = Body
    ;   catch(dcg_translate_rule((start --> Body), (_ :- Goal)), error(_, _), fail)
    ).

:- public inert/1, inert/2, inert/3, inert/4, inert/5, inert/6, inert/7.

inert(_).
inert(_, _).
inert(_, _, _).
inert(_, _, _, _).
inert(_, _, _, _, _).
inert(_, _, _, _, _, _).
inert(_, _, _, _, _, _, _).

passes(Module, Goal) :-
    \+ \+ catch(safe_goal(Module:(true, Goal)), error(_, _), fail).
