:- module(kb_values,
          [ missing/1,                  % ?Value
            present/1,                  % @Term
            plain_atom/1,               % @Term
            match/2,                    % ?A, ?B
            mismatch/2,                 % @A, @B
            same/2,                     % @A, @B
            different/2,                % @A, @B
            element/2,                  % ?Value, ?List
            evaluate/2,                 % ?Value, +Expression
            within/3                    % +Low, +High, ?Value
          ]).
:- use_module(library(lists), [append/2, member/2]).

/** <module> Tests on the values of a table

The goals that rewritten clauses call. They compare by value: numbers by =:=, a string as the atom
with its text, decimal text as its number, and `true` and `false` in any letter case. Each test is
false on a missing value. A '$kb_row' term is opaque: rows are compared as Prolog compares them.
*/

%!  missing(?Value) is semidet.
%
%   Value stands for an empty cell.

missing('$kb_missing').

%!  present(@Term) is semidet.
%
%   No value in Term is missing.

present(Term) :-
    (   structure(Term)
    ->  \+ ( arg(_, Term, Argument), \+ present(Argument) )
    ;   \+ is_missing(Term)
    ).

is_missing(Term) :-
    Term == '$kb_missing'.

structure(Term) :-
    compound(Term),
    \+ compound_name_arity(Term, '$kb_row', _).

%!  plain_atom(@Term) is semidet.
%
%   Term is an atom that is equal by value to no other atom and to no number.

plain_atom(Term) :-
    atom(Term),
    \+ is_missing(Term),
    \+ special_text(Term, _).

%!  match(?A, ?B) is semidet.
%
%   =/2 by value. Binding a variable is no test, so it may be bound to a missing value.

match(A, B) :-
    (   ( var(A) ; var(B) )
    ->  A = B
    ;   compare_with(match, =, A, B)
    ).

%!  same(@A, @B) is semidet.
%
%   ==/2 by value.

same(A, B) :-
    compare_with(same, ==, A, B).

%!  mismatch(@A, @B) is semidet.
%!  different(@A, @B) is semidet.
%
%   \=/2 and \==/2 by value: A and B differ in a place where neither is missing.

mismatch(A, B) :-
    \+ may_match(A, B).

different(A, B) :-
    \+ may_be_same(A, B).

may_match(A, B) :-
    (   ( is_missing(A) ; is_missing(B) )
    ->  true
    ;   ( var(A) ; var(B) )
    ->  A = B
    ;   compare_with(may_match, =, A, B)
    ).

may_be_same(A, B) :-
    (   ( is_missing(A) ; is_missing(B) )
    ->  true
    ;   compare_with(may_be_same, ==, A, B)
    ).

%   compare_with(+Relation, +Plain, ?A, ?B): constants are equal by value, the arguments of
%   structures are in Relation, and anything else is in Prolog's own relation Plain.

compare_with(Relation, Plain, A, B) :-
    (   atomic(A), atomic(B)
    ->  equal_constants(A, B)
    ;   structure(A), structure(B)
    ->  compound_name_arguments(A, Name, As),
        compound_name_arguments(B, Name, Bs),
        pairwise(As, Bs, Relation)
    ;   call(Plain, A, B)
    ).

pairwise([], [], _).
pairwise([A|As], [B|Bs], Relation) :-
    call(Relation, A, B),
    pairwise(As, Bs, Relation).

equal_constants(A, B) :-
    value(A, ValueA),
    value(B, ValueB),
    (   number(ValueA), number(ValueB)
    ->  ValueA =:= ValueB
    ;   ValueA == ValueB,
        \+ is_missing(ValueA)
    ).

value(Constant, Value) :-
    (   \+ atom(Constant), \+ string(Constant)
    ->  Value = Constant
    ;   special_text(Constant, Special)
    ->  Value = Special
    ;   atom_string(Value, Constant)
    ).

%   special_text(+Text, -Value): Text spells a truth value or a finite number.

special_text(Text, Value) :-
    downcase_atom(Text, Lower),
    (   ( Lower == true ; Lower == false )
    ->  Value = Lower
    ;   atom_codes(Lower, Codes),
        decimal(Parts, Codes, [])
    ->  append(Parts, Standard),
        catch(number_codes(Value, Standard), error(syntax_error(_), _), fail)
    ).

%   decimal(-Parts)//: plain decimal syntax. Parts spell the same number as Prolog does.

decimal([Sign, `0`, Whole|Rest]) -->
    sign(Sign),
    digits(Whole),
    (   "."
    ->  digits(Fraction),
        { Whole-Fraction \== []-[] },
        ( exponent(Exponent) -> [] ; { Exponent = [] } ),
        { Rest = [`.`, Fraction, `0`|Exponent] }
    ;   { Whole \== [] },
        ( exponent(Exponent) -> { Rest = [`.0`|Exponent] } ; { Rest = [] } )
    ).

exponent([`e`, Sign, [Digit|Digits]]) -->
    "e", sign(Sign), digits([Digit|Digits]).

sign(`-`) --> "-", !.
sign([]) --> "+", !.
sign([]) --> [].

digits([Digit|Digits]) --> [Digit], { between(0'0, 0'9, Digit) }, !, digits(Digits).
digits([]) --> [].

%!  element(?Value, ?List) is nondet.
%
%   member/2 by value.

element(Value, List) :-
    member(Element, List),
    match(Value, Element).

%!  evaluate(?Value, +Expression) is semidet.
%
%   is/2 by value. The result is missing if any value in Expression is.

evaluate(Value, Expression) :-
    (   present(Expression)
    ->  Result is Expression
    ;   missing(Result)
    ),
    match(Value, Result).

%!  within(+Low, +High, ?Value) is nondet.
%
%   between/3, except that a bound Value is tested against the closed range of all numbers.

within(Low, High, Value) :-
    present(range(Low, High, Value)),
    (   var(Value)
    ->  between(Low, High, Value)
    ;   Low =< Value,
        ( High == infinite -> true ; Value =< High )
    ).
