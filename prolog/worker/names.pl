:- module(kb_names,
          [ note_names/2,               % +Request, +Bindings
            variable_names/2            % +Reference, -Names
          ]).
:- use_module(library(apply), [convlist/3, maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module(clauses, [sentence_clause/2]).
:- use_module(units, [clause_names/3, origin/4]).

/** <module> The names that a clause's variables have in its source, for listing/1
*/

%!  note_names(+Request, +Bindings) is det.
%
%   Keep the names of the clauses that Request has added. It was read with these variable_names/1.

note_names(Request, Bindings) :-
    forall(( Bindings \== [],
             added(Request, Unit, Sentences),
             convlist(variables, Sentences, Pairs),
             maplist(name_variable, Bindings),
             member(Id-Names, Pairs)
           ),
           (   retractall(clause_names(Id, Unit, _)),
               assertz(clause_names(Id, Unit, Names))
           )).

added(load(Unit, _, _, Sentences), Unit, Sentences).
added(amend(Unit, Orders), Unit, Sentences) :-
    convlist(added_sentence, Orders, Sentences).

added_sentence(first(Sentence), Sentence).
added_sentence(last(Sentence), Sentence).

%   A clause with no id cannot be listed.

variables(numbered(Sentence, _, Id), Id-Variables) :-
    Id \== 0,
    \+ ground(Sentence),
    catch(sentence_clause(Sentence, Clause), _, fail),
    term_variables(Clause, Variables).

%   The host makes up the names that start with _G.

name_variable(Name = Variable) :-
    ( sub_atom(Name, 0, _, _, '_G') -> true ; Variable = Name ).

%!  variable_names(+Reference, -Names) is semidet.
%
%   Names has an item for each variable of the clause, in order: its name, or a variable if it has
%   none.

variable_names(Reference, Names) :-
    origin(Reference, Unit, Id, _),
    clause_names(Id, Unit, Names),
    !.
