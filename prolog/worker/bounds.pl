:- module(kb_bounds,
          [ seeded/2,                   % +Seed, :Goal
            bounded/2                   % +Inferences, :Goal
          ]).
:- use_module(faults, [check_refusals/0, refuse_for/2]).

:- meta_predicate seeded(+, 0), bounded(+, 0).

/** <module> Running a goal so that it ends in the same way on any machine
*/

:- dynamic seed_state/2.                % Seed, State. Seeding takes far longer than restoring

%!  seeded(+Seed, :Goal) is nondet.
%
%   Call Goal with the random numbers that Seed gives. Later queries do not get them.

seeded(Seed, Goal) :-
    random_property(state(Before)),
    (   seed_state(Seed, State)
    ->  set_random(state(State))
    ;   set_random(seed(Seed)),
        random_property(state(State)),
        assertz(seed_state(Seed, State))
    ),
    call_cleanup(Goal, set_random(state(Before))).

%!  bounded(+Inferences, :Goal) is nondet.
%
%   Call Goal, whose solutions together may take so many Inferences.
%
%   @throws kb_error(limit(inferences(Inferences), Loop), nowhere), even if Goal catches everything.

bounded(Most, Goal) :-
    statistics(inferences, Start),
    End is Start + Most,
    b_setval(kb_bound, bound(Most, End)),       % for the exception hook in faults.pl
    call_with_inference_limit(Goal, Most, Result),
    check_refusals,
    statistics(inferences, Now),
    (   ( Result == inference_limit_exceeded ; Now > End )
    ->  refuse_for(site(none, top), limit(inferences(Most), unknown))
    ;   true
    ).
