:- module(kbengine,
          [ help/1,                     % +Topic
            kb/1,                       % ?KB
            theory/1,                   % ?KB
            load_kb/2,                  % +KB, +Text
            load_kb/3,                  % +KB, +Text, -Status
            unload_kb/1,                % +KB
            kb_text/2,                  % +KB, -Text
            ask/2,                      % +KB, +Goal
            add/2,                      % +KB, +Clause
            retract/2,                  % +KB, +Clause
            layer/2,                    % +KB, +Bases
            assuming/2,                 % +Facts, ?Goal
            why/1,                      % ?Goal
            why/3,                      % +KB, ?Goal, -Proof
            needs/3,                    % +KB, +Goal, -Need
            needs/4,                    % +KB, +Goal, -Need, +Options
            instance/3,                 % ?Row, -Instance, -Label
            predict/3,                  % ?KB, +Instance, ?Outcome
            fires/3,                    % ?KB, +Instance, ?Rule
            explain/3,                  % ?KB, +Instance, -Explanation
            kb_rule/4,                  % ?KB, ?Rule, -Outcome, -Region
            volume/2,                   % +Region, -Share
            region_and/3,               % +Region1, +Region2, -Region
            region_minus/3,             % +Region1, +Region2, -Region
            region_rows/2,              % +Region, -Rows
            verdict/4,                  % ?KB, ?Row, ?Rule, ?Mark
            same_outcome/2,             % +Outcome1, +Outcome2
            similarity/4,               % ?KB1, ?KB2, ?Metric, -Score
            similarity/5,               % ?KB1, ?KB2, ?Metric, -Score, +Options
            quality/3,                  % ?KB, ?Measure, -Value
            quality/4,                  % ?KB, ?Measure, -Value, +Options
            best_theory/3,              % +KBs, +Score, ?KB
            best_theory/4,              % +KBs, +Score, ?KB, +Options
            check/2,                    % ?KB, ?Finding
            diff/3,                     % ?KB1, ?KB2, ?Disagreement
            diff/4,                     % +KB1, +KB2, +Goal, ?Finding
            diff/5,                     % +KB1, +KB2, +Goal, ?Finding, +Options
            equivalent/3,               % ?KB1, ?KB2, ?Truth
            simplify/2,                 % +KB, -Text
            simplify/3,                 % +KB, -Text, +Options
            merge/3,                    % +KBs, +Vote, -Text
            revise/3,                   % +KB, -Edits, -Text
            revise/4,                   % +KB, -Edits, -Text, +Options
            verify/3,                   % ?KB, +Property, ?Verdict
            verify/4,                   % ?KB, +Property, ?Verdict, +Options
            explain_minimal/3,          % ?KB, +Instance, -Reason
            explain_partial/3,          % ?KB, +Instance, -Prospect
            why_not/4,                  % ?KB, +Instance, +Outcome, ?Reason
            why_not/5                   % ?KB, +Instance, +Outcome, ?Reason, +Options
          ]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [append/3, member/2, selectchk/3]).
:- use_module(library(option), [select_option/4]).
:- use_module('../explaining/why', [explanation/4]).
:- use_module('../proof_wording', [proof_text/2]).
:- use_module('../sandbox/guard', [ask_unit/2]).
:- use_module('../worker/assuming', [supposed/3]).
:- use_module('../worker/host', [forget_theories/0, home_name/1, host/2, theory_unit/2]).
:- autoload('../explaining/needs', [smallest_needs/5]).
:- autoload(help, [print_help/1]).

/** <module> Explain, compare and score the knowledge bases in an engine

An _instance_ is a list such as `[bn=3, ct=5]`, in which `?` is a missing value. A _region_ is a
list of boxes, each a list of tests, such as `[[bn > 5.5], [bn =< 5.5, ct > 6.5]]`. An unbound
knowledge base, metric or measure enumerates them. A figure that has no value has no solution.
*/

%!  help(+Topic) is det.
%
%   Print what the predicate Name or Name/Arity does. The Topic `kbengine` lists the engine's.

help(Topic) :-
    print_help(Topic).

%!  kb(?KB) is nondet.
%
%   KB is the name of a loaded knowledge base.

kb(KB) :-
    host(knowledge_bases, Names),
    ( var(KB) -> member(KB, Names) ; memberchk(KB, Names) ).

%!  theory(?KB) is nondet.
%
%   KB is a loaded knowledge base with a decision predicate, unlike a family tree. A name that is
%   not loaded is an error, not a no.

theory(KB) :-
    (   var(KB)
    ->  each(theories, KB)
    ;   must_be(atom, KB),
        host(decides(KB), yes(_))
    ).

%   As theory/1, but a name that is given goes straight to the host, which says what is wrong.

subject(KB) :-
    ( var(KB) -> theory(KB) ; must_be(atom, KB) ).

each(Request, Item) :-
    host(Request, Items),
    member(Item, Items).

%!  load_kb(+KB, +Text) is det.
%!  load_kb(+KB, +Text, -Status) is det.
%
%   Load the rules in Text, in any format, as KB. They are never trusted: they must pass the sandbox
%   and, if they are a theory, answer the data within the limits. Status is `loaded`, or
%   refused(Message) with nothing changed; for load_kb/2, a refusal is an error.

load_kb(KB, Text) :-
    load_kb(KB, Text, Status),
    ( Status = refused(Message) -> domain_error(loadable_rules, Message) ; true ).

load_kb(KB, Text, Status) :-
    must_be(atom, KB),
    text_to_string(Text, String),
    forget_theories,
    host(load_kb(KB, String), Status).

%!  unload_kb(+KB) is det.
%
%   Remove KB from the engine.

unload_kb(KB) :-
    must_be(atom, KB),
    forget_theories,
    host(unload_kb(KB), _).

%!  kb_text(+KB, -Text) is det.
%
%   Text is a program in standard Prolog that answers as KB does, ready to send to a peer.

kb_text(KB, Text) :-
    must_be(atom, KB),
    host(text(KB), Text).

%!  ask(+KB, +Goal) is nondet.
%
%   Goal follows from the clauses of KB, run as they are written.

ask(KB, Goal) :-
    must_be(callable, Goal),
    theory_unit(KB, Unit),
    ask_unit(site(Unit, asked), Goal).

%!  add(+KB, +Clause) is det.
%
%   Add Clause after the others of KB.

add(KB, Clause) :-
    ask(KB, assertz(Clause)).

%!  retract(+KB, +Clause) is det.
%
%   Remove from KB every fact that matches Clause, or every rule that matches `Head :- Body`.

retract(KB, Clause) :-
    ask(KB, forall(retract(Clause), true)).

%!  layer(+KB, +Bases) is det.
%
%   KB is a new knowledge base with no clauses of its own, on top of the list Bases. It sees their
%   clauses, and what is added to it or retracted from it leaves them as they are.

layer(KB, Bases) :-
    must_be(atom, KB),
    must_be(list(atom), Bases),
    forget_theories,
    host(layer(KB, Bases), _).

%!  assuming(+Facts, ?Goal) is nondet.
%
%   Goal would hold if Facts were added, and each `\+ Fact` among them taken away. Nothing changes.
%   Goal may be ask(KB, G), and must be unless goals go to one knowledge base.

assuming(Facts, Asked) :-
    addressed(Asked, KB, Goal),
    theory_unit(KB, Unit),
    supposed(Unit, Facts, Goal).

addressed(Asked, KB, Goal) :-
    must_be(callable, Asked),
    (   Asked = ask(KB, Goal), atom(KB), kb(KB)
    ->  true
    ;   home_name(KB)
    ->  Goal = Asked
    ;   domain_error('ask(KB, Goal)', Asked)
    ).

%!  why(?Goal) is det.
%!  why(+KB, ?Goal, -Proof) is det.
%
%   Proof is holds(Goal, Basis, Values, Steps) for the first solution of Goal in KB, or fails(...)
%   with the same arguments, as proof.pl describes. why/1 prints it. Its Goal may be ask(KB, G), and
%   must be unless goals go to one knowledge base.

why(Asked) :-
    addressed(Asked, KB, Goal),
    why(KB, Goal, Proof),
    proof_text(Proof, Text),
    writeln(Text).

why(KB, Goal, Proof) :-
    must_be(callable, Goal),
    theory_unit(KB, Unit),
    explanation(Unit, Goal, _, Found),
    Proof = Found.

%!  needs(+KB, +Goal, -Need) is nondet.
%!  needs(+KB, +Goal, -Need, +Options) is nondet.
%
%   Need lists facts that would make Goal hold in KB, and then the conditions on their variables.
%   The smallest come first, and `[]` means that it holds already. The option open(Indicators)
%   chooses the predicates that may gain facts.

needs(KB, Goal, Need) :-
    needs(KB, Goal, Need, []).

needs(KB, Goal, Need, Options) :-
    must_be(callable, Goal),
    open_option(Options, Open),
    theory_unit(KB, Unit),
    host(opening(KB, Open, Goal), Opening),
    smallest_needs(Unit, Opening, Goal, Needs, _),
    member(Facts-Conditions, Needs),
    append(Facts, Conditions, Need).

open_option(Options, Open) :-
    must_be(list, Options),
    select_option(open(Open), Options, Others, []),
    must_be(list, Open),
    ( Others = [Other|_] -> domain_error('open(Indicators)', Other) ; true ).

%!  instance(?Row, -Instance, -Label) is nondet.
%
%   Row, counted from 1, of the data is Instance with Label, which is `?` if it has none.

instance(Row, Instance, Label) :-
    host(row_count, Count),
    between(1, Count, Row),
    host(instance(Row), row(Instance, Label)).

%!  predict(?KB, +Instance, ?Outcome) is nondet.
%
%   KB answers Instance with Outcome. Fails where KB abstains.

predict(KB, Instance, Outcome) :-
    decision(KB, Instance, _, yes(Answer)),
    (   number(Outcome), number(Answer)
    ->  Outcome =:= Answer
    ;   Outcome = Answer
    ).

%!  fires(?KB, +Instance, ?Rule) is nondet.
%
%   Rule is the number of the rule of KB that fires on Instance.

fires(KB, Instance, Rule) :-
    decision(KB, Instance, yes(Rule), _).

decision(KB, Instance, Rule, Outcome) :-
    must_be(list, Instance),
    subject(KB),
    host(decide(KB, Instance), decision(Rule, Outcome)).

%!  explain(?KB, +Instance, -Explanation) is nondet.
%
%   Explanation is explanation(Outcome, Rule, Details). Details is a list that holds line(Line),
%   clause(Text), conditions(Texts), region(Region) and proof(Proof). Fails where KB abstains.

explain(KB, Instance, Explanation) :-
    must_be(list, Instance),
    subject(KB),
    host(explain(KB, Instance), yes(Explanation)).

%!  kb_rule(?KB, ?Rule, -Outcome, -Region) is nondet.
%
%   Rule of KB gives Outcome throughout Region, its sound region. Outcome is `?` for a rule that
%   abstains and computed(Expression) for a formula. Region is `unknown` if it is not a union of
%   boxes.

kb_rule(KB, Rule, Outcome, Region) :-
    subject(KB),
    host(size(KB), Size),
    between(1, Size, Rule),
    host(rule(KB, Rule), rule(Outcome, Region)).

%!  volume(+Region, -Share) is det.
%
%   Share is the part of the domain that Region takes up, from 0 to 1.

volume(Region, Share) :-
    must_be_region(Region),
    host(volume(Region), Share).

%!  region_and(+Region1, +Region2, -Region) is det.
%!  region_minus(+Region1, +Region2, -Region) is det.
%
%   Region holds the complete instances of Region1 that are, or are not, in Region2. The empty
%   region is [].

region_and(Region1, Region2, Region) :-
    split(Region1, Region2, split(Region, _)).

region_minus(Region1, Region2, Region) :-
    split(Region1, Region2, split(_, Region)).

split(Region1, Region2, Parts) :-
    must_be_region(Region1),
    must_be_region(Region2),
    host(split(Region1, Region2), Parts).

must_be_region(Region) :-
    must_be(list, Region),
    must_be(ground, Region).

%!  region_rows(+Region, -Rows) is det.
%
%   Rows are the numbers, in order, of the rows of the data that lie in Region.

region_rows(Region, Rows) :-
    must_be_region(Region),
    host(region_rows(Region), Rows).

%!  verdict(?KB, ?Row, ?Rule, ?Mark) is nondet.
%
%   Rule of KB answers Row, or is `?` if KB abstains. Mark is `right`, `wrong` or `unlabelled`.

verdict(KB, Row, Rule, Mark) :-
    subject(KB),
    each(verdicts(KB), verdict(Row, Rule, Mark)).

%!  same_outcome(+Outcome1, +Outcome2) is semidet.
%
%   The outcomes of two theories are the same: by value, ignoring case, within the tolerance.

same_outcome(Outcome1, Outcome2) :-
    host(same_outcome(Outcome1, Outcome2), yes(_)).

%!  similarity(?KB1, ?KB2, ?Metric, -Score) is nondet.
%!  similarity(?KB1, ?KB2, ?Metric, -Score, +Options) is nondet.
%
%   Score is Metric for KB1 against the reference KB2. Metric enumerates the four similarity
%   metrics, and may also be given as `agreement` or `retained`. Options are subset(Subset),
%   count(Count), region(Mode), and by(Column), with which Score is a list of Group-Value.

similarity(KB1, KB2, Metric, Score) :-
    similarity(KB1, KB2, Metric, Score, []).

similarity(KB1, KB2, Metric, Score, Options) :-
    must_be_options(Options),
    subject(KB1),
    subject(KB2),
    ( var(Metric) -> metric(Metric) ; true ),
    host(similarity(KB1, KB2, Metric, Options), yes(Score)).

metric(perfect_overlapping).
metric(sensitive_overlapping).
metric(perfect_fragmentation).
metric(sensitive_fragmentation).

%!  quality(?KB, ?Measure, -Value) is nondet.
%!  quality(?KB, ?Measure, -Value, +Options) is nondet.
%
%   Value is Measure for KB on the data. Measure is `accuracy`, `size`, `coverage`,
%   `volume_coverage`, `qs`, fire(Psi) or wind(A, B, G). It may also be given as
%   log_wind(A, B, G), which still tells theories apart where WInd underflows; or as `baseline`,
%   precision(Class), recall(Class) or `never_found`, the list of labels whose recall is 0. Options:
%
%     - readability(conditions): the scores count conditions rather than rules.
%     - cost([Label=N, ...]): the scores weigh each miss, and `cost` is a measure.
%     - positive(Label), and bands([Low, ..., High]) if need be: `auc` is a measure.
%     - by(Column): Value is a list of Group-Value.

quality(KB, Measure, Value) :-
    quality(KB, Measure, Value, []).

quality(KB, Measure, Value, Options) :-
    must_be_options(Options),
    subject(KB),
    ( var(Measure) -> measure(Measure) ; must_be(ground, Measure) ),
    host(quality(KB, Measure, Options), yes(Value)).

%!  best_theory(+KBs, +Score, ?KB) is nondet.
%!  best_theory(+KBs, +Score, ?KB, +Options) is nondet.
%
%   KB is the best of KBs, or tied for it, by Score: wind(A, B, G), fire(Psi), `qs` or `auc`. One
%   that never finds a class is passed over for one that does, unless costs are given. Options
%   are those of quality/4, but for by/1.

best_theory(KBs, Score, KB) :-
    best_theory(KBs, Score, KB, []).

best_theory(KBs, Score, KB, Options) :-
    must_be(list(atom), KBs),
    must_be(ground, Score),
    must_be_options(Options),
    each(best(KBs, Score, Options), KB).

%   The host knows which options there are.

must_be_options(Options) :-
    must_be(list, Options),
    must_be(ground, Options).

measure(accuracy).
measure(size).
measure(coverage).
measure(volume_coverage).
measure(qs).
measure(fire(1)).
measure(wind(1, 1, 1)).

%!  check(?KB, ?Finding) is nondet.
%
%   Finding is proved of KB. It is gap(Region, Witness), conflict(Rule1, Rule2, Region, Witness),
%   dead(Rule), only_missing(Rule), redundant(Rule) or redundant(Rule, GoalText). It is
%   unknown(Text) where something could not be settled.

check(KB, Finding) :-
    subject(KB),
    each(check(KB), Finding).

%!  diff(?KB1, ?KB2, ?Disagreement) is nondet.
%
%   Disagreement is disagreement(Outcome1, Outcome2, Region, Witness), from the largest, with `?`
%   for an abstention. It is given(Facts, Witness) where they differ only with other open facts,
%   and unknown(Text) where something could not be settled.

diff(KB1, KB2, Disagreement) :-
    subject(KB1),
    subject(KB2),
    each(diff(KB1, KB2), Disagreement).

%!  diff(+KB1, +KB2, +Goal, ?Finding) is nondet.
%
%   Finding is only(KB, Instance) for each answer of Goal that only one of them has, or
%   unknown(Text) if a search was cut short.

diff(KB1, KB2, Goal, Finding) :-
    must_be(callable, Goal),
    each(diff_answers(KB1, KB2, Goal), Each),
    copy_term(Each, Finding).

%!  diff(+KB1, +KB2, +Goal, ?Finding, +Options) is nondet.
%
%   As diff/4. With the option `any_facts`, it fails only if that is proved for any facts. Finding
%   is then given(Facts, Only), with a list of only(KB, Instance) or raises(KB); or unknown(Text).
%   The option open(Indicators) chooses the predicates that may hold any facts.

diff(KB1, KB2, Goal, Finding, Options) :-
    must_be(list, Options),
    (   selectchk(any_facts, Options, Others)
    ->  must_be(callable, Goal),
        open_option(Others, Open),
        each(diff_any_facts(KB1, KB2, Goal, Open), Finding)
    ;   must_be(list(oneof([any_facts])), Options),
        diff(KB1, KB2, Goal, Finding)
    ).

%!  equivalent(?KB1, ?KB2, ?Truth) is nondet.
%
%   Truth is `true`, `false` or `unknown`: whether the two answer every complete instance alike.

equivalent(KB1, KB2, Truth) :-
    subject(KB1),
    subject(KB2),
    host(equivalent(KB1, KB2), Truth).

%!  simplify(+KB, -Text) is det.
%!  simplify(+KB, -Text, +Options) is det.
%
%   Text holds the clauses of a knowledge base that is equivalent to KB and no larger. With the
%   option `unordered`, they are disjoint instead.

simplify(KB, Text) :-
    simplify(KB, Text, []).

simplify(KB, Text, Options) :-
    must_be(atom, KB),
    must_be_options(Options),
    host(simplify(KB, Options), Text).

%!  merge(+KBs, +Vote, -Text) is det.
%
%   Text holds the clauses of a knowledge base that answers as KBs do by Vote: `unanimity`,
%   `majority`, `priority` or `weighted`.

merge(KBs, Vote, Text) :-
    must_be(list(atom), KBs),
    must_be(atom, Vote),
    host(merge(KBs, Vote), Text).

%!  revise(+KB, -Edits, -Text) is det.
%!  revise(+KB, -Edits, -Text, +Options) is det.
%
%   Text is that of KB after the few Edits that make it fit the labels better. Each is
%   edit(Kind, Diff, Mended, Broken), with counts of held-out rows. KB itself stays as it is.
%   Options are model(KB), to fit in place of the labels; properties(List), which must stay proved;
%   cost([Label=N]) and min([recall(Label)=X]), which replace the care for a rare class's recall;
%   and edits(N), lock(Rules), use(Columns), predictions(Column) and seed(N).

revise(KB, Edits, Text) :-
    revise(KB, Edits, Text, []).

revise(KB, Edits, Text, Options0) :-
    must_be(atom, KB),
    must_be_options(Options0),
    (   selectchk(model(Model), Options0, Options1)
    ->  Models = [Model]
    ;   Models = [], Options1 = Options0
    ),
    select_option(properties(Properties), Options1, Options2, []),
    must_be(list, Properties),
    select_option(min(Floors), Options2, Options, []),
    host(revise(KB, Models, Properties, Floors, Options), Edits-Text).

%!  verify(?KB, +Property, ?Verdict) is nondet.
%!  verify(?KB, +Property, ?Verdict, +Options) is nondet.
%
%   Verdict is `proved`, refuted(Witnesses) or unknown(Text). Property is always(Outcome, Goal),
%   never(Outcome, Goal), answers(Goal), ignores(Feature), rises(Feature, Outcomes) or
%   falls(Feature, Outcomes), where atoms in Goal stand for features. Or it is never(Goal), of any
%   program. Witnesses holds instances and, where it takes open facts, given(Facts). The option
%   open(Indicators) chooses the predicates that may hold any facts.

verify(KB, Property, Verdict) :-
    verify(KB, Property, Verdict, []).

verify(KB, Property, Verdict, Options) :-
    must_be(compound, Property),
    open_option(Options, Open),
    ( Property = never(_) -> must_be(atom, KB) ; must_be(ground, Property), subject(KB) ),
    host(verify(KB, Property, Open), Verdict).

%!  explain_minimal(?KB, +Instance, -Reason) is nondet.
%
%   Reason is sufficient(Outcome, Features, Region): the values of Features force Outcome, as they
%   do anywhere in Region. Then it is unknown(Text), if fewer features or a wider region may do.

explain_minimal(KB, Instance, Reason) :-
    must_be(list, Instance),
    subject(KB),
    each(explain_minimal(KB, Instance), Reason).

%!  explain_partial(?KB, +Instance, -Prospect) is nondet.
%
%   The features that Instance leaves out are unknown. Prospect is settled(Outcome), or else
%   open(Outcomes, Features), with the best question first. Then it is unknown(Text), if other
%   outcomes may be possible.

explain_partial(KB, Instance, Prospect) :-
    must_be(list, Instance),
    subject(KB),
    each(explain_partial(KB, Instance), Prospect).

%!  why_not(?KB, +Instance, +Outcome, ?Reason) is nondet.
%!  why_not(?KB, +Instance, +Outcome, ?Reason, +Options) is nondet.
%
%   Reason is fails(Rule, GoalTexts) or preceded(Rule, EarlierRule) for each rule that would give
%   Outcome, then change(Values, Distance) for the nearest change that does. It is unknown(Text)
%   if a nearer one may exist. The option fixed(Features) holds features as they are, and
%   only_up(Features) and only_down(Features) let them move one way. With alternatives(N), up to
%   N reasons alternative(Values, Distance) follow the change, with the fewest features first.

why_not(KB, Instance, Outcome, Reason) :-
    why_not(KB, Instance, Outcome, Reason, []).

why_not(KB, Instance, Outcome, Reason, Options) :-
    must_be(list, Instance),
    must_be(atomic, Outcome),
    must_be_options(Options),
    subject(KB),
    each(why_not(KB, Instance, Outcome, Options), Reason).
