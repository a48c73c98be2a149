:- module(proof_wording,
          [ proof_text/2,               % +Proof, -Text
            proof_english/2,            % +Proof, -Text
            proof_json/2,               % +Proof, -Text
            proof_lines/3               % +Form, +Proof, -Lines
          ]).
:- use_module(library(apply), [include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [member/2, reverse/2]).
:- use_module(library(pairs), [pairs_values/2]).

/** <module> Proofs in words

Three ways to write the terms that proof.pl describes. Each gives a string with no final newline.
*/

%!  proof_lines(+Form, +Proof, -Lines) is det.
%
%   Lines are those of the Form `text` or `english`, each as Path-String. Path leads from the root
%   to the step that the line is about, by places from 0.

proof_lines(text, Proof, Lines) :-
    phrase(outline([], Proof), Lines).
proof_lines(english, Proof, Lines) :-
    phrase(sentences([], Proof), Lines).

whole(Form, Proof, Text) :-
    proof_lines(Form, Proof, Pairs),
    pairs_values(Pairs, Lines),
    joined(Lines, "\n", Text).

%!  proof_text(+Proof, -Text) is det.
%
%   One goal a line, with its steps indented under it.

proof_text(Proof, Text) :-
    whole(text, Proof, Text).

outline(At, omitted) -->
    !,
    { indent(At, Indent) },
    line(At, "~*c...", [Indent, 0'\s]).
outline(At, Step) -->
    { Step =.. [Verdict, Goal, Basis, Values, Steps],
      term_text(Goal, Written),
      ( Verdict == fails -> Suffix = " fails" ; Suffix = "" ),
      basis_note(Basis, Note),
      values_text(Values, Named),
      include(\==(""), [Note, Named], Notes),
      enclosed("   [~s]", Notes, Remark),
      indent(At, Indent)
    },
    line(At, "~*c~s~s~s", [Indent, 0'\s, Written, Suffix, Remark]),
    each(Steps, At, outline).

indent(At, Indent) :-
    length(At, Level),
    Indent is 2 * Level.

basis_note(Basis, Note) :-
    (   basis_place(Basis, Place)
    ->  Note = Place
    ;   Basis == no_clause
    ->  Note = "no clause matches"
    ;   Basis == unexplained
    ->  Note = "seen when it ran; the steps could not be reconstructed"
    ;   Basis == undefined
    ->  Note = "undefined: neither true nor false"
    ;   Note = ""
    ).

basis_place(Basis, Text) :-
    basis_line(Basis, Line, Files),
    format(string(Number), "line ~d", [Line]),
    joined([Number|Files], " of ", Text).

basis_line(Basis, Line, Files) :-
    compound(Basis),
    arg(1, Basis, Place),
    ( Place = at(File, Line) -> Files = [File] ; Line = Place, Files = [] ),
    Line > 0.

%!  proof_english(+Proof, -Text) is det.
%
%   One sentence a line: the conclusion and its reasons, then the reasons for those.

proof_english(Proof, Text) :-
    whole(english, Proof, Text).

sentences(At, holds(Goal, undefined, _, _)) -->
    !,
    { term_text(Goal, Written) },
    line(At, "~s is undefined: neither true nor false.", [Written]).
sentences(At, fails(_, ways, _, Steps)) -->
    !,
    each(Steps, At, way).
sentences(At, Step) -->
    { Step =.. [_, _, Basis, _, Steps],
      claim(Step, Claim),
      source(Basis, Steps, Source),
      maplist(reason, Steps, Reasons),
      listed(Reasons, Listed),
      ( Steps == [] -> Link = "" ; Link = ", because " )
    },
    line(At, "~s~s~s~s.", [Claim, Source, Link, Listed]),
    each(Steps, At, further).

way(At, omitted) -->
    !,
    line(At, "More alternatives are left out.", []).
way(At, Step) -->
    sentences(At, Step).

%   A negation is worded as a claim about its goal, so its steps speak for it.

further(_, omitted) -->
    !.
further(At, Step) -->
    { Step =.. [_, _, Basis, _, Steps] },
    (   { Basis == negation }
    ->  each(Steps, At, further)
    ;   { Steps == [] }
    ->  []
    ;   sentences(At, Step)
    ).

reason(omitted, "more steps follow that are left out") :-
    !.
reason(Step, Reason) :-
    claim(Step, Claim),
    (   Step =.. [_, _, Basis, _, []]
    ->  source(Basis, [], Source),
        string_concat(Claim, Source, Reason)
    ;   Reason = Claim
    ).

claim(Step, Claim) :-
    Step =.. [Verdict, Goal, _, Values, _],
    statement(Goal, Verdict, Statement),
    values_text(Values, Named),
    include(\==(""), [Named], Notes),
    enclosed(" (~s)", Notes, Remark),
    string_concat(Statement, Remark, Claim).

statement(\+ Goal, Verdict, Text) :-
    !,
    opposite(Verdict, Opposite),
    statement(Goal, Opposite, Text).
statement(!, _, "a cut rules out the other clauses") :-
    !.
statement(Goal, Verdict, Text) :-
    (   infix(Goal, Left, Operator, Right),
        relation(Operator, Holds, Fails)
    ->  ( Verdict == holds -> Words = Holds ; Words = Fails ),
        maplist(operand, [Left, Right], [Subject, Object]),
        format(string(Text), "~s ~s ~s", [Subject, Words, Object])
    ;   term_text(Goal, Written),
        ( Verdict == holds -> Words = " holds" ; Words = " does not hold" ),
        string_concat(Written, Words, Text)
    ).

operand(Term, Text) :-
    ( Term == (?) -> Text = "a missing value" ; term_text(Term, Text) ).

opposite(holds, fails).
opposite(fails, holds).

relation(<,   "is less than",    "is not less than").
relation(>,   "is greater than", "is not greater than").
relation(=<,  "is at most",      "is not at most").
relation(>=,  "is at least",     "is not at least").
relation(is,  "is",              "is not").
relation(Operator, "equals", "does not equal") :- memberchk(Operator, [=, ==, =:=]).
relation(Operator, "differs from", "does not differ from") :- memberchk(Operator, [\=, \==, =\=]).

source(Basis, _, Text) :-
    basis_place(Basis, Place),
    !,
    functor(Basis, Kind, _),
    format(string(Text), " by the ~w on ~s", [Kind, Place]).
source(no_clause, [], ", as no clause matches it") :-
    !.
source(unexplained, _, " when it is run, but the steps could not be reconstructed") :-
    !.
source(_, _, "").

listed([], "").
listed([Item|Items], Text) :-
    (   Items == []
    ->  Text = Item
    ;   ( Items = [_] -> Link = " and " ; Link = ", " ),
        listed(Items, Rest),
        joined([Item, Rest], Link, Text)
    ).

%!  proof_json(+Proof, -Text) is det.
%
%   An object with the keys `goal`, `holds`, `basis`, `line`, `values` and `steps`, and `file` for
%   a line of another file. Where steps are left out there is `{"omitted": true}`.

proof_json(Proof, Text) :-
    step_json(Proof, Json),
    with_output_to(string(Text), write_json(Json)).

step_json(omitted, object([omitted=true])) :-
    !.
step_json(Step, object([ goal=Written, holds=Holds, basis=Kind, line=Line,
                         values=object(Pairs), steps=Objects | Elsewhere ])) :-
    Step =.. [Verdict, Goal, Basis, Values, Steps],
    term_text(Goal, Written),
    ( Basis == undefined -> Holds = null ; Verdict == holds -> Holds = true ; Holds = false ),
    functor(Basis, Name, _),
    atom_string(Name, Kind),
    ( basis_line(Basis, Line, Files) -> true ; Line = null, Files = [] ),
    findall(file=Text, ( member(File, Files), atom_string(File, Text) ), Elsewhere),
    maplist(value_json, Values, Pairs),
    maplist(step_json, Steps, Objects).

value_json(Name=Value, Name=Json) :-
    (   Value == (?)
    ->  Json = null
    ;   ( integer(Value) ; float(Value), abs(Value) < inf )
    ->  Json = Value
    ;   format(string(Json), "~w", [Value])
    ).

write_json(object(Pairs)) :-
    !,
    write('{'), write_items(Pairs), write('}').
write_json(Name=Value) :-
    !,
    atom_string(Name, Key),
    write_json(Key), write(': '), write_json(Value).
write_json(Items) :-
    is_list(Items),
    !,
    write('['), write_items(Items), write(']').
write_json(String) :-
    string(String),
    !,
    string_codes(String, Codes),
    write('"'), maplist(write_escaped, Codes), write('"').
write_json(Constant) :-
    write(Constant).

write_items([]).
write_items([First|Rest]) :-
    write_json(First),
    forall(member(Item, Rest), ( write(', '), write_json(Item) )).

write_escaped(Code) :-
    (   memberchk(Code, `"\\`)
    ->  format("\\~c", [Code])
    ;   Code < 0x20
    ->  format("\\u~|~`0t~16r~4+", [Code])
    ;   format("~c", [Code])
    ).


                /*******************************
                *            PIECES            *
                *******************************/

term_text(Term, Text) :-
    copy_term_nat(Term, Copy),
    term_variables(Copy, Variables),
    maplist(=('$VAR'('_')), Variables),
    spaced(Copy, Text).

spaced(Term, Text) :-
    (   Term = (\+ Goal)
    ->  spaced(Goal, Inner),
        string_concat("\\+ ", Inner, Text)
    ;   infix(Term, Left, Operator, Right)
    ->  maplist(written(699), [Left, Right], [Before, After]),
        joined([Before, Operator, After], " ", Text)
    ;   written(900, Term, Text)
    ).

written(Priority, Term, Text) :-
    format(string(Text), "~W",
           [ Term, [ quoted(true), numbervars(true), spacing(next_argument), max_depth(20),
                     priority(Priority) ] ]).

infix(Term, Left, Operator, Right) :-
    compound(Term),
    compound_name_arguments(Term, Operator, [Left, Right]),
    current_op(700, xfx, Operator).

values_text(Values, Text) :-
    maplist(value_text, Values, Texts),
    joined(Texts, ", ", Text).

value_text(Name=Value, Text) :-
    term_text(Value, Written),
    joined([Name, Written], " = ", Text).

enclosed(Format, Notes, Text) :-
    (   Notes == []
    ->  Text = ""
    ;   joined(Notes, "; ", Inner),
        format(string(Text), Format, [Inner])
    ).

joined(Parts, Separator, Text) :-
    atomic_list_concat(Parts, Separator, Atom),
    atom_string(Atom, Text).

%   At is a step's path, backwards.

line(At, Format, Arguments) -->
    { format(string(Line), Format, Arguments),
      reverse(At, Path)
    },
    [Path-Line].

each(Steps, At, Writer) -->
    each(Steps, 0, At, Writer).

each([], _, _, _) -->
    [].
each([Step|Steps], Place, At, Writer) -->
    call(Writer, [Place|At], Step),
    { Next is Place + 1 },
    each(Steps, Next, At, Writer).
