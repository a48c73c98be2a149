:- module(kb_testing,
          [ test_step/4,                % +Unit, +At, +Step, -Event
            noted_assertion/1,          % +Goal
            run_suite/2                 % +Site, +Choice
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- autoload(library(time), [call_with_time_limit/2]).
:- use_module('../explaining/why', [explanation/4, worded/2]).
:- use_module('../worker/faults', [check_refusals/0, fault/2, forget_faults/0]).
:- use_module('../worker/host', [home_name/1, host/2, unit_name/2]).
:- use_module('../worker/settings', [under_settings/2]).
:- use_module('../worker/units', [set_unit_property/2, unguarded/2, unit_property/2]).
:- use_module(guard, [ask_unit/2, goal_kind/3]).
:- use_module(memory, [keep_globals/1, keeping_globals/1]).

/** <module> What it takes for a plunit test to pass

kbengine/testing/running.py gives the steps in order, and words their events. Each goal of a test
goes through the guard, and a refusal ends the step even if the test catches it.
*/

%!  test_step(+Unit, +At, +Step, -Event) is nondet.
%
%   At is at(Line, Static), where Static lists the predicates that no test may change. Step is:
%
%     - enter(Condition, Setup, Cleanup), which gives ready(Cleanup), `unmet` or a broken/2;
%     - leave(Cleanup), which gives `done` or a broken/2;
%     - each(Purpose, Generator, Variables, Case), which gives case(Values, Verdict, Left, Proof)
%       for each solution of Generator, or a broken/2. Proof is `none` unless Purpose is `explain`.
%
%   A Case is `blocked` or case(Condition, Setup, Trial, Cleanup), and a Trial is
%   trial(Body, Expected, Variables, Seconds, OccursCheck). Left is as for leave/1. In
%   broken(Part, Cause), Cause is `fails` or raised(Fault). Values are given as text.

test_step(Unit, at(Line, Static), Step, Event) :-
    forall(member(Name/Arity, Static), set_unit_property(Unit, static(Name, Arity))),
    b_setval(kb_in_directive, true),
    Site = site(Unit, Line),
    under_settings(Unit, step(Step, Site, Event)),
    keep_globals(Site).

step(enter(Condition, Setup, Cleanup), Site, Event) :-
    entered(Site, Condition, Setup, State),
    ( State == done -> Event = ready(Cleanup) ; Event = State ).
step(leave(Cleanup), Site, Event) :-
    part(cleanup, Site, Cleanup, Event).
step(each(Purpose, Generator, Variables, Case), Site, Event) :-
    catch(ask_unit(Site, Generator), Ball, true),
    (   nonvar(Ball)
    ->  raised(Ball, Cause),
        Event = broken(forall, Cause)
    ;   maplist(shown, Variables, Values),
        findall(case(Values, Verdict, Left, Proof),      % which undoes b_setval/2, as plunit does
                once(case(Case, Purpose, Site, Verdict, Left, Proof)),
                [Event])
    ).

case(blocked, _, _, blocked, done, none).
case(case(Condition, Setup, Trial, Cleanup), Purpose, Site, Verdict, Left, Proof) :-
    entered(Site, Condition, Setup, State),
    (   State == done
    ->  ( Purpose == explain, proof(Site, Trial, Proof) -> true ; Proof = none ),
        tried(Site, Trial, Found),
        reported(Found, Trial, Verdict),
        part(cleanup, Site, Cleanup, Left)
    ;   Verdict = State, Left = done, Proof = none
    ).

entered(Site, Condition, Setup, State) :-
    part(condition, Site, Condition, Met),
    (   Met == done
    ->  part(setup, Site, Setup, State)
    ;   Met = broken(_, fails)
    ->  State = unmet
    ;   State = Met
    ).

part(Part, Site, Goal, State) :-
    ending(ask_unit(Site, Goal), Ending),
    (   Ending == succeeds
    ->  State = done
    ;   Ending = threw(Ball)
    ->  raised(Ball, Cause),
        State = broken(Part, Cause)
    ;   State = broken(Part, fails)
    ).

ending(Goal, Ending) :-
    (   catch(Goal, Ball, true)
    ->  ( var(Ball) -> Ending = succeeds ; Ending = threw(Ball) )
    ;   Ending = fails
    ),
    check_refusals.

raised(Ball, raised(Fault)) :-
    check_refusals,
    fault(Ball, Fault),
    forget_faults.


                /*******************************
                *           VERDICTS           *
                *******************************/

tried(Site, trial(Body, Expected, _, Seconds, OccursCheck), Found) :-
    Assertions = failed([]),
    b_setval(kb_assertions, Assertions),
    with_occurs_check(OccursCheck,
                      ending(within(Seconds, run(Expected, Site, Body, Result)), Ending)),
    (   Seconds > 0, Ending == threw(time_limit_exceeded)
    ->  Found = late
    ;   judged(Expected, Ending, Result, Site, Judged),
        ( Assertions = failed([Goal]) -> Found = assertion(Goal) ; Found = Judged )
    ).

within(Seconds, Goal) :-
    ( Seconds > 0 -> call_with_time_limit(Seconds, Goal) ; call(Goal) ).

with_occurs_check(as_is, Goal) :-
    !,
    call(Goal).
with_occurs_check(Wanted, Goal) :-
    current_prolog_flag(occurs_check, Before),
    setup_call_cleanup(set_prolog_flag(occurs_check, Wanted),
                       once(Goal),
                       set_prolog_flag(occurs_check, Before)).

run(Expected, Site, Body, Result) :-
    (   of_answers(Expected, Template, _, _)
    ->  findall(Template, ask_unit(Site, Body), Result)
    ;   call_cleanup(ask_unit(Site, Body), Done = true),
        ( Done == true -> Result = passed ; Result = choice_point )
    ).

of_answers(Expected, Template, Test, Wanted) :-
    Expected =.. [Kind, Comparison],
    memberchk(Kind, [all, set]),
    Comparison =.. [Test, Template, Wanted].

%   judged(+Expected, +Ending, +Result, +Site, -Found)

judged(throws(Wanted), threw(Ball), _, _, Found) :-
    !,
    ( is_wanted(Wanted, Ball) -> Found = passed ; Found = threw(Ball) ).
judged(_, threw(Ball), _, _, Found) :-
    !,
    raised(Ball, Found).
judged(fail, fails, _, _, passed) :-
    !.
judged(true(Check), succeeds, Result, Site, Found) :-
    !,
    ending(ask_unit(Site, Check), Ending),
    (   Ending = threw(Ball)
    ->  raised(Ball, Found)
    ;   ( Ending == succeeds -> Found = Result ; Found = wrong )
    ).
judged(Expected, succeeds, Answers, _, Found) :-
    of_answers(Expected, _, Test, Listed),
    !,
    (   Expected = set(_), is_list(Listed)
    ->  sort(Answers, Got), sort(Listed, Wanted)
    ;   Got = Answers, Wanted = Listed
    ),
    ending(maplist(Test, Wanted, Got), Ending),
    ( Ending == succeeds -> Found = passed ; Found = answers(Got, Wanted) ).
judged(_, Ending, _, _, Ending).

%   The modules are flattened, so an error cannot say in which of them a predicate is missing.

is_wanted(Wanted, Ball) :-
    (   subsumes_term(error(existence_error(procedure, _:_), _), Wanted)
    ->  Wanted = error(existence_error(_, _:Indicator), _),
        subsumes_term(error(existence_error(procedure, Indicator), _), Ball)
    ;   subsumes_term(Wanted, Ball)
    ).

%!  noted_assertion(+Goal) is semidet.
%
%   A test is running, and has failed since the assertion Goal did. As in plunit, it goes on.

noted_assertion(Goal) :-
    nb_current(kb_assertions, Assertions),
    Assertions = failed(Noted),
    ( Noted == [] -> unguarded(Goal, Written), nb_setarg(1, Assertions, [Written]) ; true ).

:- multifile prolog:assertion_failed/2.
:- dynamic prolog:assertion_failed/2.

prolog:assertion_failed(_, Goal) :-         % a trusted unit has the real assertion/1
    noted_assertion(Goal).

reported(wrong, trial(_, _, Variables, _, _), wrong(Values)) :-
    !,
    maplist(shown, Variables, Values).
reported(Found, _, Verdict) :-
    (   Found =.. [Name|Terms], Name \== raised
    ->  maplist(shown, Terms, Texts),
        Verdict =.. [Name|Texts]
    ;   Verdict = Found
    ).

shown(Term, Text) :-
    ( acyclic_term(Term) -> unguarded(Term, Written) ; Written = Term ),
    copy_term_nat(Written, Copy),
    numbervars(Copy, 0, _, [singletons(true)]),
    Options = [quoted(true), numbervars(true), spacing(next_argument), cycles(true), max_depth(30)],
    format(string(Text), "~W", [Copy, Options]).


                /*******************************
                *            PROOFS            *
                *******************************/

%   proof(+Site, +Trial, -Proof): of the goal that shows best why Trial fails. It binds nothing.

proof(Site, Trial, Proof) :-
    findall(Found, snapshot(keeping_globals(tried(Site, Trial, Found))), [Found]),
    copy_term(Trial, trial(Body, Expected, _, _, OccursCheck)),
    subject(Found, Expected, Site, Body, Goal),
    Site = site(Unit, _),
    b_setval(kb_assertions, failed([])),
    with_occurs_check(OccursCheck, catch(explanation(Unit, Goal, Truth, Tree), error(_, _), fail)),
    ( Found = assertion(_), Goal \== Body -> Truth == false ; true ),
    worded(Tree, Proof).

subject(Found, _, _, Body, Body) :-
    memberchk(Found, [fails, succeeds, wrong]).
subject(assertion(Asserted), _, Site, Body, Goal) :-
    ( subsumes_term(\+ _, Asserted) -> arg(1, Asserted, Inner) ; Inner = Asserted ),
    ( callable(Inner), goal_kind(Site, Inner, own) -> Goal = Asserted ; Goal = Body ).
subject(answers(Got, Wanted), Expected, _, Body, Body) :-
    of_answers(Expected, Template, Test, _),
    is_list(Wanted),
    once(( lacks(Wanted, Got, Test, Template) ; lacks(Got, Wanted, Test, Template) )).

lacks(List, Others, Test, Item) :-
    member(Item, Others),
    \+ ( member(Each, List), catch(call(Test, Each, Item), error(_, _), fail) ).


                /*******************************
                *          AS A GOAL           *
                *******************************/

%!  run_suite(+Site, +Choice) is semidet.
%
%   The host runs the tests of the knowledge base at Site, and none fails. Choice is `all` or
%   only(Wanted). If it has no tests, trusted rules run those that they have given library(plunit).

run_suite(site(Unit, _), Choice) :-
    (   ( unit_name(Unit, Name) ; unit_property(Unit, program), home_name(Name) )
    ->  Names = [Name]
    ;   Names = []
    ),
    ( has_library_units(Unit) -> Need = optional ; Need = required ),
    host(run_tests(Names, Choice, Need), Reply),
    (   Reply = tested(Passed, Report)
    ->  format("~N~w~n", [Report]),
        Passed == true
    ;   Choice = only(Wanted)
    ->  plunit:run_tests(Wanted)
    ;   plunit:run_tests
    ).

has_library_units(Unit) :-
    unit_property(Unit, trusted),
    current_predicate(plunit:current_test_unit/2),
    plunit:current_test_unit(_, _).
