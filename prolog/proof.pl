:- module(proof,
          [ proof/2,                    % :Goal, -Proof
            proof/3,                    % :Reader, :Goal, -Proof
            why/1                       % :Goal
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/2, append/3, member/2]).
:- use_module(library(solution_sequences), [call_nth/2]).
:- reexport(proof_wording).

:- meta_predicate
    proof(0, -),
    proof(2, :, -),
    why(0).

/** <module> Proof trees

Load this file beside your own clauses. It needs only proof_wording.pl.

    ?- why(flies(tweety)).
    flies(tweety)   [line 1]
      bird(tweety)   [line 3]
      \+ penguin(tweety)
        penguin(tweety) fails   [no clause matches]

A proof is holds(Goal, Basis, Values, Steps). A step is another such term, or
fails(Goal, Basis, Values, Steps), or `omitted` where the tree was cut short. Values is a list of
Name=Value, which proof/2 leaves empty. Basis is one of:

  | rule(Line), fact(Line) | a clause; Line is 0 if it has none                      |
  | called                 | run as a whole: built in, from a library, or tabled     |
  | negation               | `\+ G`; the steps say why G fails, or why it holds      |
  | control                | a conjunction or a choice                               |
  | no_clause              | no head matches                                         |
  | given                  | an input                                                |

A goal that fails has a step for each way through each of its clauses, as far as that way gets.
To find them it is run again, with its output and its changes to the database discarded.
*/

limit(depth, 30).                       % levels of the tree
limit(width, 24).                       % steps under one goal
limit(goals, 400).                      % goals whose steps are given
limit(attempts, 3).                     % ways through one failing clause

%!  proof(:Goal, -Proof) is nondet.
%
%   Goal is true by Proof. The solutions, and their order, are those of call/1.

proof(Goal, Proof) :-
    proof(reading, Goal, Proof).

%!  why(:Goal) is nondet.
%
%   Print the proof of each solution of Goal.

why(Goal) :-
    proof(Goal, Proof),
    proof_text(Proof, Text),
    writeln(Text).

%!  proof(:Reader, :Goal, -Proof) is nondet.
%
%   As proof/2, where call(Reader, Module:G, Reading) says what each goal G means, unless it is
%   a control construct. Reading is one of:
%
%     - clauses(Shown, Values, Clauses), where call(Clauses, Module:Body, Basis) tries each one;
%     - whole(Shown, Values, Basis, Call);
%     - alias(Other), for a goal that is short for another;
%     - silent(Call), for a goal that proofs leave out.

proof(Reader, Module:Goal, Proof) :-
    Scope = scope(Reader, Module),
    phrase(opaque(Goal, Scope), Steps),
    (   Steps = [Root], Root = holds(_, _, _, _), \+ control(Goal, _, _, _)
    ->  true
    ;   Steps = [Root], Root = holds(_, negation, _, _), Goal = (\+ _)
    ->  true
    ;   shown(Scope, Goal, Shown),
        Root = holds(Shown, control, [], Steps)
    ),
    limit(depth, Depth),
    limit(goals, Goals),
    developed([Root], Depth, [Proof], Goals, _).


                /*******************************
                *        PLAIN CLAUSES         *
                *******************************/

reading(Module:Goal, Reading) :-
    (   own_clauses(Module:Goal, Home)
    ->  Reading = clauses(Goal, [], proof:matching_clause(Home:Goal))
    ;   alias(Goal, Other)
    ->  Reading = alias(Other)
    ;   Reading = whole(Goal, [], called, Module:Goal)
    ).

own_clauses(Goal, Home) :-
    predicate_property(Goal, number_of_clauses(_)),
    predicate_property(Goal, implementation_module(Home)),
    module_property(Home, class(Class)),
    memberchk(Class, [user, temporary, test]),
    \+ ( member(Property, [tabled, ssu, transparent]), predicate_property(Goal, Property) ).

matching_clause(Home:Goal, Module:Body, Basis) :-
    clause(Home:Goal, Body, Reference),
    ( clause_property(Reference, module(Module)) -> true ; Module = Home ),
    ( clause_property(Reference, line_count(Line)) -> true ; Line = 0 ),
    ( Body == true -> Basis = fact(Line) ; Basis = rule(Line) ).

alias(not(Goal), \+ Goal).
alias(ignore(Goal), (Goal -> true ; true)).
alias(Call, Goal) :-
    compound(Call),
    compound_name_arguments(Call, call, [Closure|Extra]),
    callable(Closure),
    Closure \= _:_,
    Closure =.. Parts,
    append(Parts, Extra, All),
    Goal =.. All.


                /*******************************
                *           SUCCESS            *
                *******************************/

%   opaque(+Goal, +Scope)//: solve Goal, keeping its cuts to itself. They cut back to a choice
%   point of our own, because a soft cut may remove the one before it.

opaque(Goal, Scope) -->
    { choice_point, prolog_current_choice(Cut) },
    solve(Goal, Scope, Cut).

choice_point.
choice_point :- fail.

%   solve(+Goal, +Scope, +Cut)//: the steps of one solution. Why a goal failed on the way is left
%   for later, as failed(Goal, Scope), since most such goals never reach a proof.

solve(Goal, _, _) -->
    { \+ callable(Goal) },
    !,
    { call(Goal) }.
solve(true, _, _) -->
    !.
solve(!, _, Cut) -->
    !,
    { prolog_cut_to(Cut) }.
solve(Module:Goal, scope(Reader, _), Cut) -->
    !,
    solve(Goal, scope(Reader, Module), Cut).
solve((A, B), Scope, Cut) -->
    !,
    solve(A, Scope, Cut),
    solve(B, Scope, Cut).
solve(\+ Goal, Scope, _) -->
    !,
    { \+ opaque(Goal, Scope, _, _),
      shown(Scope, Goal, Shown),
      phrase(failed(Goal, Scope), Steps)
    },
    [holds(\+ Shown, negation, [], Steps)].
solve(Goal, Scope, Cut) -->
    { choice(Goal, Choice) },
    !,
    branch(Choice, Scope, Branch),
    solve(Branch, Scope, Cut).
solve(Goal, Scope, _) -->
    { read_goal(Scope, Goal, Reading) },
    follow(Reading, Scope).

follow(clauses(Shown, Values, Clauses), scope(Reader, _)) -->
    [holds(Shown, Basis, Values, Steps)],
    { prolog_current_choice(Cut),
      call(Clauses, Module:Body, Basis),
      solve(Body, scope(Reader, Module), Cut, Steps, [])
    }.
follow(whole(Shown, Values, Basis, Call), _) -->
    ( { only_binds(Shown) } -> [] ; [holds(Shown, Basis, Values, [])] ),
    { call(Call) }.
follow(alias(Goal), Scope) -->
    opaque(Goal, Scope).
follow(silent(Call), _) -->
    { call(Call) }.

only_binds(A = B) :-
    ( var(A) -> true ; var(B) ).

read_goal(scope(Reader, Module), Goal, Reading) :-
    once(call(Reader, Module:Goal, Reading)).

failed(Goal, Scope) -->
    { copy_term(Goal, AsCalled) },
    [failed(AsCalled, Scope)].

choice((Left ; Else), Choice) :-
    (   nonvar(Left), Left = (If -> Then)
    ->  Choice = first(If, Then, Else)
    ;   nonvar(Left), Left = (If *-> Then)
    ->  Choice = each(If, Then, Else)
    ;   Choice = either(Left, Else)
    ).
choice((If -> Then), first(If, Then, fail)).
choice((If *-> Then), each(If, Then, fail)).
choice(once(Goal), first(Goal, true, fail)).

%   branch(+Choice, +Scope, -Branch)//: Prolog goes on with Branch, because of these steps.

branch(first(If, Then, Else), Scope, Branch) -->
    ( opaque(If, Scope) -> { Branch = Then } ; failed(If, Scope), { Branch = Else } ).
branch(each(If, Then, Else), Scope, Branch) -->
    ( opaque(If, Scope) *-> { Branch = Then } ; failed(If, Scope), { Branch = Else } ).
branch(either(Left, Right), _, Branch) -->
    { Branch = Left ; Branch = Right }.

%   shown(+Scope, +Goal, -Shown): Goal as a proof gives it.

shown(Scope, Goal, Shown) :-
    (   ( \+ callable(Goal) ; Goal = _:_ )
    ->  Shown = Goal
    ;   control(Goal, Parts, Shown, ShownParts)
    ->  maplist(shown(Scope), Parts, ShownParts)
    ;   read_goal(Scope, Goal, Reading),
        (   Reading = alias(_) -> Shown = Goal
        ;   Reading = silent(_) -> Shown = true
        ;   arg(1, Reading, Shown)
        )
    ).

control(true,      [],     true,      []).
control(!,         [],     !,         []).
control((A, B),    [A, B], (C, D),    [C, D]).
control((A ; B),   [A, B], (C ; D),   [C, D]).
control((A -> B),  [A, B], (C -> D),  [C, D]).
control((A *-> B), [A, B], (C *-> D), [C, D]).
control(\+ A,      [A],    \+ C,      [C]).
control(once(A),   [A],    once(C),   [C]).


                /*******************************
                *           FAILURE            *
                *******************************/

%   reasons(+Goal, +Scope, -Steps): why Goal fails.

reasons(Module:Goal, scope(Reader, _), Steps) :-
    !,
    reasons(Goal, scope(Reader, Module), Steps).
reasons(\+ Goal, Scope, [fails(\+ Shown, negation, [], Steps)]) :-
    !,
    ( opaque(Goal, Scope, Steps, []) -> true ; Steps = [omitted] ),
    shown(Scope, Goal, Shown).
reasons(Goal, Scope, [fails(Shown, control, [], Steps)]) :-
    control(Goal, _, _, _),
    !,
    shown(Scope, Goal, Shown),
    findall(Attempt, ( prolog_current_choice(Cut), attempt(Goal, Scope, Cut, Attempt) ), Attempts),
    append(Attempts, Steps).
reasons(Goal, Scope, Steps) :-
    read_goal(Scope, Goal, Reading),
    reading_reasons(Reading, Scope, Steps).

reading_reasons(clauses(Shown, Values, Clauses), scope(Reader, _), Steps) :-
    findall(Step,
            (   prolog_current_choice(Cut),
                call(Clauses, Module:Body, Basis),
                copy_term(Shown, Head),
                attempt(Body, scope(Reader, Module), Cut, Attempt),
                (   Attempt == [omitted]
                ->  Step = omitted
                ;   Step = fails(Head, Basis, Values, Attempt)
                )
            ),
            Found),
    ( Found == [] -> Steps = [fails(Shown, no_clause, Values, [])] ; Steps = Found ).
reading_reasons(whole(Shown, Values, Basis, _), _, [fails(Shown, Basis, Values, [])]).
reading_reasons(alias(Goal), Scope, Steps) :-
    reasons(Goal, Scope, Steps).
reading_reasons(silent(_), _, []).

%   Ways past the limit are still tried, since one of them may cut off the later clauses.

attempt(Body, Scope, Cut, Steps) :-
    limit(attempts, Most),
    call_nth(dead_end([Body], Scope, Cut, Found, []), Nth),
    ( Nth =< Most -> Steps = Found ; Nth =:= Most + 1, Steps = [omitted] ).

%   dead_end(+Goals, +Scope, +Cut)//: the steps of one way into Goals, up to a goal that fails.
%   There is a way through them only if they depend on something that has since changed.

dead_end([], _, _) -->
    [omitted].
dead_end([Goal|Goals], Scope, Cut) -->
    (   { Goal = (A, B) }
    ->  dead_end([A, B|Goals], Scope, Cut)
    ;   { Goal == ! }
    ->  { prolog_cut_to(Cut) },
        [holds(!, called, [], [])],
        dead_end(Goals, Scope, Cut)
    ;   { choice(Goal, Choice) }
    ->  branch(Choice, Scope, Branch),
        ( { Branch == fail } -> [] ; dead_end([Branch|Goals], Scope, Cut) )
    ;   opaque(Goal, Scope)
    *-> dead_end(Goals, Scope, Cut)
    ;   failed(Goal, Scope)
    ).


                /*******************************
                *            BOUNDS            *
                *******************************/

%   developed(+Steps0, +Depth, -Steps)//: Steps0 with their failures explained, cut down to the
%   limits. The state is the number of goals that may still be opened.

developed(Steps0, Depth, Steps) -->
    { abridged(Steps0, Kept),
      maplist(explained, Kept, Groups),
      append(Groups, Explained),
      abridged(Explained, Steps1)
    },
    each_opened(Steps1, Depth, Steps).

explained(Step, Steps) :-
    (   Step = failed(Goal, Scope)
    ->  Error = error(_, _),
        catch(with_output_to(string(_), snapshot(reasons(Goal, Scope, Steps))),
              Error,
              unexplained(Error, Steps))
    ;   Steps = [Step]
    ).

unexplained(Error, [omitted]) :-
    ( Error = error(resource_error(_), _) -> throw(Error) ; true ).

each_opened([], _, []) -->
    [].
each_opened([Step0|Steps0], Depth, [Step|Steps]) -->
    opened(Step0, Depth, Step),
    each_opened(Steps0, Depth, Steps).

opened(Step0, Depth, Step, Goals0, Goals) :-
    (   Step0 =.. [Verdict, Goal, Basis, Values, Steps0],
        Steps0 \== []
    ->  Step =.. [Verdict, Goal, Basis, Values, Steps],
        (   succ(Deeper, Depth),
            succ(Goals1, Goals0)
        ->  developed(Steps0, Deeper, Steps, Goals1, Goals)
        ;   Steps = [omitted],
            Goals = Goals0
        )
    ;   Step = Step0,
        Goals = Goals0
    ).

%   A long list keeps both its ends, since the last steps are those that settle the matter.

abridged(Steps, Kept) :-
    limit(width, Most),
    length(Steps, Count),
    (   Count =< Most + 1
    ->  Kept = Steps
    ;   Half is Most // 2,
        Before is Count - Half,
        length(First, Half),
        length(Skipped, Before),
        append(First, _, Steps),
        append(Skipped, Last, Steps),
        append(First, [omitted|Last], Kept)
    ).
