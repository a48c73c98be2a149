:- module(proof,
          [ proof/2,                    % :Goal, -Proof
            proof/3,                    % :Reader, :Goal, -Proof
            why/1                       % :Goal
          ]).
:- use_module(library(apply), [include/3, maplist/3, maplist/4]).
:- use_module(library(pairs), [group_pairs_by_key/2, pairs_values/2]).
:- use_module(library(lists), [append/2, append/3, last/2, member/2, nth1/3]).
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

  | rule(Line), fact(Line) | a clause; Line is 0 if none, or at(File, Line)          |
  | called                 | run as a whole: built in, from a library, or tabled     |
  | negation               | `\+ G`; the steps say why G fails, or why it holds      |
  | control                | a conjunction or a choice                               |
  | ways                   | a goal that fails in each of several ways               |
  | no_clause              | no head matches                                         |
  | given                  | an input                                                |
  | unexplained            | so when it ran, but its clauses, followed, disagree     |
  | undefined              | neither true nor false, under tabled negation           |

A goal that fails has a step for the ways that get furthest through each clause whose head fits.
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
%     - tabled(Shown, Call, ClausesReading), for a goal that is run whole and justified afterwards;
%     - alias(Other), for a goal that is short for another;
%     - silent(Call), for a goal that proofs leave out.
%
%   Below the depth that a proof shows, Reader is first asked about whole(Module:G).

proof(Reader, Goal, Proof) :-
    limit(depth, Depth),
    proof(Reader, Goal, Depth, Proof).

:- public proof/4, refutation/4, alias/2, as_written/3, body/2, choice/2, choice_point/0,
          control/4.

%   A scope is scope(Reader, Module, Depth, Tabled). Depth is how many more levels are shown, and
%   Tabled lists the tabled goals that are being explained further up.

proof(Reader, Module:Goal, Depth, Proof) :-
    Scope = scope(Reader, Module, Depth, []),
    body(Goal, Body),
    phrase(opaque(Body, Scope), Steps),
    (   Steps = [Root], Root \= failed(_, _), \+ control(Goal, _, _, _)
    ->  true
    ;   Steps = [Root], Root = holds(_, negation, _, _), Goal = (\+ _)
    ->  true
    ;   shown(Scope, Goal, Shown),
        Root = holds(Shown, control, [], Steps)
    ),
    rooted([Root], Goal, Scope, Proof).

%   refutation(+Reader, :Goal, +Depth, -Proof): Proof says why Goal, which has no solution, fails.

refutation(Reader, Module:Goal, Depth, Proof) :-
    Scope = scope(Reader, Module, Depth, []),
    body(Goal, Body),
    rooted([failed(Body, Scope)], Goal, Scope, Proof).

rooted(Steps0, Goal, scope(_, _, Depth, _), Proof) :-
    limit(goals, Goals),
    developed(Steps0, Depth, Steps, Goals, _),
    (   Steps = [Proof], Proof \== omitted
    ->  true
    ;   Proof = fails(Goal, ways, [], Steps)
    ).


                /*******************************
                *        PLAIN CLAUSES         *
                *******************************/

reading(whole(Module:Goal), whole(Goal, [], called, Module:Goal)).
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
    clause(Home:Goal, Compiled, Reference),
    as_written(Reference, Compiled, Body),
    ( clause_property(Reference, module(Module)) -> true ; Module = Home ),
    ( clause_property(Reference, line_count(Line)) -> true ; Line = 0 ),
    ( Body == true -> Basis = fact(Line) ; Basis = rule(Line) ).

%   as_written(+Reference, +Compiled, -Body): the compiler turns `M is N-1` into `M is N+ -1`.

as_written(Reference, Compiled, Body) :-
    (   Compiled \== true, clause(_:_, General, Reference), subtracting(General, Compiled, Written)
    ->  Body = Written
    ;   Body = Compiled
    ).

subtracting(General, Compiled, Written) :-
    (   var(General)
    ->  Written = Compiled
    ;   control(General, Generals, Compiled, Parts)
    ->  control(General, _, Written, WrittenParts),
        maplist(subtracting, Generals, Parts, WrittenParts)
    ;   subsumes_term(_ is _ + _, General), General = (_ is Variable + Negative),
        var(Variable), integer(Negative), Negative < 0
    ->  Compiled = (Result is Number + _),
        Positive is -Negative,
        Written = (Result is Number - Positive)
    ;   Written = Compiled
    ).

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
solve(Module:Goal, scope(Reader, _, Depth, Tabled), Cut) -->
    !,
    solve(Goal, scope(Reader, Module, Depth, Tabled), Cut).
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
    (   { Scope = scope(Reader, Module, Depth, _),
          Depth < 0,
          call(Reader, whole(Module:Goal), Reading)
        }
    ->  []
    ;   { read_goal(Scope, Goal, Reading) }
    ),
    follow(Reading, Scope).

follow(clauses(Shown, Values, Clauses), Scope) -->
    [holds(Shown, Basis, Values, Steps)],
    { prolog_current_choice(Cut),
      call(Clauses, Module:Body, Basis),
      inner_scope(Scope, Module, Inner),
      solve(Body, Inner, Cut, Steps, [])
    }.
follow(tabled(Goal, Call, Clauses), Scope) -->
    { call(Call) },
    (   { Scope = scope(_, _, _, [justifying(_)|_]) }
    ->  justification(Goal, Clauses, Scope)
    ;   [answered(Goal, Clauses, Scope)]
    ).
follow(whole(Shown, Values, Basis, Call), _) -->
    ( { only_binds(Shown) } -> [] ; [holds(Shown, Basis, Values, [])] ),
    { call(Call) }.
follow(alias(Goal), Scope) -->
    opaque(Goal, Scope).
follow(silent(Call), _) -->
    { call(Call) }.

only_binds(A = B) :-
    ( var(A) -> true ; var(B) ).

inner_scope(scope(Reader, _, Depth, Tabled), Module, scope(Reader, Module, Left, Tabled)) :-
    Left is Depth - 1.

%   A tabled answer is justified by clauses in a way that does not lead back to it.

justification(Goal, Clauses, Scope) -->
    { entered(justifying(Goal), Scope, Inner) },
    ( follow(Clauses, Inner) -> [] ).

entered(Mark, scope(Reader, Module, Depth, Tabled), scope(Reader, Module, Depth, [Copy|Tabled])) :-
    copy_term_nat(Mark, Copy),
    \+ ( member(Earlier, Tabled), Earlier =@= Copy ).

read_goal(scope(Reader, Module, _, _), Goal, Reading) :-
    once(call(Reader, Module:Goal, Found)),
    ( Found = alias(Other) -> body(Other, Body), Reading = alias(Body) ; Reading = Found ).

%   body(+Goal, -Body): as for call/1, a variable that stands for a goal will keep its cuts.

body(Goal, Body) :-
    (   var(Goal)
    ->  Body = call(Goal)
    ;   control(Goal, Parts, Body, Bodies)
    ->  maplist(body, Parts, Bodies)
    ;   Body = Goal
    ).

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

reasons(Module:Goal, scope(Reader, _, Depth, Tabled), Steps) :-
    !,
    reasons(Goal, scope(Reader, Module, Depth, Tabled), Steps).
reasons(\+ Goal, Scope, [fails(\+ Shown, negation, [], Steps)]) :-
    !,
    ( opaque(Goal, Scope, Steps, []) -> true ; Steps = [omitted] ),
    shown(Scope, Goal, Shown).
reasons(Goal, Scope, [fails(Shown, control, [], Steps)]) :-
    control(Goal, _, _, _),
    !,
    shown(Scope, Goal, Shown),
    findall(Rank-Way, ( prolog_current_choice(Cut), attempt(Goal, Scope, Cut, Rank, Way) ), Ways),
    furthest(Ways, [omitted], Attempts),
    append(Attempts, Steps).
reasons(Goal, Scope, Steps) :-
    read_goal(Scope, Goal, Reading),
    reading_reasons(Reading, Scope, Steps).

reading_reasons(clauses(Shown, Values, Clauses), Scope, Steps) :-
    findall(Clause-(Rank-fails(Head, Basis, Values, Way)),
            (   prolog_current_choice(Cut),
                call_nth(call(Clauses, Module:Body, Basis), Clause),
                copy_term(Shown, Head),
                inner_scope(Scope, Module, Inner),
                attempt(Body, Inner, Cut, Rank, Way)
            ),
            Found),
    group_pairs_by_key(Found, Groups),
    findall(Step,
            ( member(_-Ways, Groups), furthest(Ways, omitted, Kept), member(Step, Kept) ),
            Chosen),
    (   Found == []
    ->  Steps = [fails(Shown, no_clause, Values, [])]
    ;   member(_-(_-fails(_, _, _, Through)), Found), last(Through, omitted)
    ->  Steps = [fails(Shown, unexplained, Values, [])]
    ;   Steps = Chosen
    ).
reading_reasons(tabled(Goal, _, Clauses), Scope, Steps) :-
    (   entered(refuting(Goal), Scope, Inner)
    ->  reading_reasons(Clauses, Inner, Steps)
    ;   Steps = [fails(Goal, called, [], [])]
    ).
reading_reasons(whole(Shown, Values, Basis, _), _, [fails(Shown, Basis, Values, [])]).
reading_reasons(alias(Goal), Scope, Steps) :-
    reasons(Goal, Scope, Steps).
reading_reasons(silent(_), _, []).

%   attempt(+Body, +Scope, +Cut, -Rank, -Steps): a way into Body, unless enough ways before it got
%   as far. Rank is higher the further it gets. All are tried, since one may cut off later clauses.

attempt(Body, Scope, Cut, Rank, Steps) :-
    limit(attempts, Most),
    Seen = ranks([]),
    dead_end([Body], Scope, Cut, Steps, []),
    length(Steps, Rank),
    arg(1, Seen, Ranks),
    include(=<(Rank), Ranks, AsFar),
    length(AsFar, Count),
    Count =< Most,
    nb_setarg(1, Seen, [Rank|Ranks]).

%   furthest(+Ways, +Mark, -Kept): the Rank-Way pairs of highest rank, in order; Mark for others.

furthest(Ways, Mark, Kept) :-
    limit(attempts, Most),
    findall(Rank-(Place-Way), nth1(Place, Ways, Rank-Way), Placed),
    sort(1, @>=, Placed, Ranked),
    pairs_values(Ranked, Best),
    (   length(Chosen, Most), append(Chosen, [_|_], Best)
    ->  Tail = [Mark]
    ;   Chosen = Best, Tail = []
    ),
    keysort(Chosen, InOrder),
    pairs_values(InOrder, Front),
    append(Front, Tail, Kept).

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
    ->  in_passing(reasons(Goal, Scope, Steps), Steps)
    ;   Step = answered(Goal, Clauses, Scope)
    ->  in_passing(justified(Goal, Clauses, Scope, Steps), Steps)
    ;   Steps = [Step]
    ).

in_passing(Goal, Steps) :-
    Error = error(_, _),
    catch(with_output_to(string(_), snapshot(Goal)), Error, unexplained(Error, Steps)).

%   The search may be long in a dense graph, and no clause gives an answer that a lattice has made.

justified(Goal, Clauses, Scope, Steps) :-
    Search = justification(Goal, Clauses, Scope, Steps, []),
    (   call_with_inference_limit(Search, 1 000 000, Result),
        Result \== inference_limit_exceeded
    ->  true
    ;   Steps = [holds(Goal, called, [], [])]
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
