:- module(kb_clauses,
          [ sentence_clause/2,          % +Sentence, -Clause
            normal_clause/2,            % +Term, -Clause
            clause_indicator/2,         % +Clause, -Indicator
            is_expansion/1,             % +Head
            is_reserved/1,              % +Head
            changeable_head/2,          % @Term, -Head
            make_dynamic/2,             % +Unit, +Head
            put_clause/3                % +End, +Clause, -Reference
          ]).
:- use_module(goals, [goal_indicator/2]).

/** <module> The shapes of clauses, and which a unit may hold

A normal clause is `Head :- Body`, `Head => Body` or ?=>(Head, Body), which commits at its cut.
*/

%!  sentence_clause(+Sentence, -Clause) is det.
%!  normal_clause(+Term, -Clause) is det.
%
%   Clause is the normal form of a clause, or of a Sentence, which may also be a grammar rule.
%
%   @throws kb_error(Problem, nowhere) if no unit may have that head.

sentence_clause(Sentence, Clause) :-
    (   nonvar(Sentence), Sentence = (_ --> _)
    ->  dcg_translate_rule(Sentence, Term),
        normal_clause(Term, Clause)
    ;   normal_clause(Sentence, Clause)
    ).

normal_clause(Term, Clause) :-
    shape(Term, Clause),
    arg(1, Clause, Head),
    ( head_problem(Head, Problem) -> throw(kb_error(Problem, nowhere)) ; true ).

shape(Term, Clause) :-
    (   var(Term)
    ->  Clause = (Term :- true)
    ;   Term = (Head :- Body)
    ->  Clause = (Head :- Body)
    ;   Term = (Left => Body)
    ->  (   nonvar(Left), Left = (Head, Guard)
        ->  Clause = ?=>(Head, (Guard, !, Body))
        ;   Clause = (Left => Body)
        )
    ;   Clause = (Term :- true)
    ).

head_problem(Head, Problem) :-
    (   \+ callable(Head)
    ->  Problem = bad_head(Head)
    ;   Head = _:_
    ->  Problem = qualified(Head)
    ;   goal_indicator(Head, Name/_),
        system_name(Name),
        Problem = bad_head(Head)
    ).

%   SWI-Prolog reads a module's predicates of the last kinds as orders to itself.

system_name([]).
system_name('[|]').
system_name(:-).
system_name(?-).
system_name(-->).
system_name(=>).
system_name(?=>).
system_name(Name) :-
    atom(Name),
    sub_atom(Name, 0, _, _, $),
    ( Prefix = '$table' ; Prefix = '$wrap' ; Prefix = '$autoload' ; Prefix = '$exported_op' ),
    sub_atom(Name, 0, _, _, Prefix).

%!  clause_indicator(+Clause, -Indicator) is det.
%
%   The normal Clause is one of the predicate Indicator.

clause_indicator(Clause, Indicator) :-
    arg(1, Clause, Head),
    goal_indicator(Head, Indicator).

%!  is_expansion(+Head) is semidet.
%
%   SWI-Prolog would call Head while it loads a library, and run what it gives with no guard.

is_expansion(term_expansion(_, _)).
is_expansion(term_expansion(_, _, _, _)).
is_expansion(goal_expansion(_, _)).
is_expansion(goal_expansion(_, _, _, _)).

%!  is_reserved(+Head) is semidet.
%
%   No goal may change the predicate of Head.

is_reserved(Head) :-
    (   is_expansion(Head)
    ->  true
    ;   goal_indicator(Head, Name/_),
        sub_atom(Name, 0, _, _, '$kb_')
    ).

%!  changeable_head(@Term, -Head) is semidet.
%
%   Term is a clause that a goal may assert or retract, and has this Head.

changeable_head(Term, Head) :-
    shape(Term, Clause),
    arg(1, Clause, Head),
    \+ head_problem(Head, _),
    \+ is_reserved(Head).

%!  make_dynamic(+Unit, +Head) is det.
%
%   The predicate of Head is Unit's own, and can be changed. Static ones are quicker until then. It
%   does not matter whether an earlier goal has autoloaded one of that name into Unit.

make_dynamic(Unit, Head) :-
    goal_indicator(Head, Indicator),
    ( has_autoloaded(Unit, Head, Indicator) -> abolish(Unit:Indicator) ; true ),
    dynamic(Unit:Indicator).

has_autoloaded(Unit, Head, Indicator) :-
    current_predicate(Unit:Indicator),
    predicate_property(Unit:Head, imported_from(Module)),
    module_property(Module, class(library)),
    predicate_property(kb_autoloaded:Head, implementation_module(Module)).

%!  put_clause(+End, +Clause, -Reference) is det.
%
%   Add the qualified Clause `first` or `last`.

put_clause(first, Clause, Reference) :-
    asserta(Clause, Reference).
put_clause(last, Clause, Reference) :-
    assertz(Clause, Reference).
