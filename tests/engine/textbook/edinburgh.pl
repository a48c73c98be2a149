% Older ways to print, determinism marks, and flags that a goal sets.
first(X) :- member(X, [1, 2]), $, X > 0.
first(3).
len([], 0).
len([_Head|Tail], N) :- len(Tail, M), N is M + 1.
loose(X) :- $, member(X, [1, 2]).
raises(Goal, Name) :- catch(Goal, error(Formal, _), true), functor(Formal, Name, _).
with(Flag, Value, Goal) :-
    current_prolog_flag(Flag, Old),
    set_prolog_flag(Flag, Value),
    ( Goal -> set_prolog_flag(Flag, Old) ; set_prolog_flag(Flag, Old), fail ).

% ?- writef('%w and %q\\n%6L|%6R|\\n', [a, 'b c', d, e]), writef('done\\n').
% ?- swritef(S, '%w-%w', [a, b]).
% ?- display([a, 'b c'|1 + 2]), nl, display(user_output, - 1 - a), nl.
% ?- first(X).
% ?- listing([raises, len/2]).
% ?- raises(loose(_), E).
% ?- raises($(fail), E), $(first(X)).
% ?- with(occurs_check, true, \+ X = f(X)).
% ?- with(prefer_rationals, true, X is 2 / 6), Y is 2 / 8.
% ?- with(double_quotes, chars, term_to_atom(X, '"ab"')), term_to_atom(Y, '"ab"').
% ?- with(unknown, fail, \+ missing), raises(missing, E).
% ?- with(answer_write_options, [max_depth(0)], current_prolog_flag(answer_write_options, X)).
% ?- set_prolog_flag(gc, true).
