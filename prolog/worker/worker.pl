:- module(kb_worker,
          [ connect/3,                  % +RequestDescriptor, +ReplyDescriptor, +MemoryBytes
            serve/0
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module('../deciding/firing', [answer_rows/5, check_decision/2]).
:- use_module(amending, [amend_unit/3]).
:- use_module(faults, [check_refusals/0, fault/2]).
:- use_module(journal, [number_clauses_from/1]).
:- use_module(loading, [load_unit/5]).
:- use_module(loops, [running_loop/2]).
:- use_module(names, [note_names/2]).
:- use_module(queries).
:- use_module(wire).
:- autoload('../deciding/cases', [try_cases/5]).
:- autoload('../explaining/decisions', [decision_proof/5]).

/** <module> The requests that a worker answers

Requests and replies have a pipe each. The standard streams belong to the rules: input is empty,
and the host collects the output.
*/

:- dynamic channel/2.                   % Requests, Replies

%!  connect(+RequestDescriptor, +ReplyDescriptor, +MemoryBytes) is det.
%
%   Open the pipes, set the limits and tell the host that the worker is ready.

connect(RequestDescriptor, ReplyDescriptor, MemoryBytes) :-
    open_descriptor(RequestDescriptor, read, Requests),
    open_descriptor(ReplyDescriptor, write, Replies),
    assertz(channel(Requests, Replies)),
    set_stream(user_output, encoding(utf8)),
    set_stream(user_error, encoding(utf8)),
    prompt(_, ''),
    set_prolog_gc_thread(false),
    set_prolog_flag(debug_on_error, false),
    set_prolog_flag(quasi_quotations, false),
    set_prolog_flag(stack_limit, MemoryBytes),
    set_prolog_flag(table_space, MemoryBytes),
    on_signal(usr1, _, stop_rules),
    send(ready).

open_descriptor(Descriptor, Mode, Stream) :-
    atom_concat('/dev/fd/', Descriptor, Path),
    open(Path, Mode, Stream, [encoding(utf8), bom(false)]),
    set_stream(Stream, record_position(false)).

%   The handler of the host's signal. No catch/3 can hold back an abort. A library that is loading
%   must not be left half loaded, so the host has to signal again. It also has to, a few times, if
%   no rule was running just then. The notes are records, which outlast an engine and a snapshot.

stop_rules(_) :-
    (   ( engine_self(_) ; nb_current(kb_on_rows, true) ),
        \+ source_location(_, _),
        sig_atomic(noted_loop)
    ->  ( engine_self(_) -> abort ; report(stopped) )     % on rows, the host then kills the worker
    ;   true
    ).

noted_loop :-
    recorded(kb_loop, _),
    !.
noted_loop :-
    prolog_current_frame(Frame),
    running_loop(Frame, Loop),
    (   Loop == unknown, flag(kb_samples, Count, Count + 1), Count < 3
    ->  fail
    ;   recordz(kb_loop, Loop)
    ).

%!  serve is semidet.
%
%   Answer requests until one is aborted. Fails when the host has closed the pipe.

serve :-
    repeat,
    \+ catch(serve_request, Ball, report(Ball)),
    !,
    fail.

serve_request :-
    channel(Requests, _),
    read_term(Requests, Request, [module(system), double_quotes(string), variable_names(Names)]),
    Request \== end_of_file,
    ( reply(Request, Reply) -> true ; domain_error(request, Request) ),
    note_names(Request, Names),
    check_refusals,
    send(Reply).

report(Ball) :-
    fault(Ball, Raised),
    flag(kb_samples, _, 0),
    (   recorded(kb_loop, Loop, Reference)
    ->  erase(Reference),
        Fault = kb_error(limit(time, Loop), nowhere)
    ;   Fault = Raised
    ),
    ( acyclic_term(Fault) -> send(Fault) ; send(kb_error(cyclic, nowhere)) ).

send(Reply) :-
    flush_output(user_output),
    flush_output(user_error),
    channel(_, Replies),
    write_reply(Replies, Reply).

reply(load(Unit, Properties, Declarations, Sentences), Skipped) :-
    load_unit(Unit, Properties, Declarations, Sentences, Skipped).
reply(amend(Unit, Orders), Reply) :-
    ( amend_unit(Unit, Orders, Lost) -> Reply = Lost ; Reply = stale ).
reply(check(Unit, Kinds), done) :-
    check_decision(Unit, Kinds).
reply(rows(Question, Unit, Seconds, Rows), Reply) :-
    b_setval(kb_on_rows, true),
    answer_rows(Question, Unit, Rows, Seconds, Reply),
    b_setval(kb_on_rows, false).
reply(cases(Unit, Plan, Seconds, Cases), Results) :-
    try_cases(Unit, Plan, Cases, Seconds, Results).
reply(proof(Unit, Source, Cells, Fired), Reply) :-
    decision_proof(Unit, Source, Cells, Fired, Reply).
reply(query(Id, Order, Units, Wanted), Events) :-
    (   is_open_query(Id)
    ->  next_events(Id, Order, Units, Wanted, Events)
    ;   Order = open(FirstClause, Unit, Home, Task, Template),
        number_clauses_from(FirstClause),
        set_stream(user_output, line_position(0)),
        set_stream(user_error, line_position(0)),
        open_query(Id, Unit, Home, Task, Template),
        next_events(Id, go, Units, Wanted, Events)
    ).
reply(release(Queries, Units), done) :-
    maplist(close_query, Queries),
    free_units(Units).
