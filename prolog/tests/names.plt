:- use_module('../worker/loading', [drop_unit/1, load_unit/5]).
:- use_module('../worker/names').

:- begin_tests(names).

test(in_order, [cleanup(drop_unit(named)), Names =@= ['Item', _, 'Rest']]) :-
    term_string(Sentences, "[numbered((p([Item, _|Rest]) :- p([Item|Rest])), 1, 7)]",
                [variable_names(Bindings)]),
    load_unit(named, [source(text)], [], Sentences, _),
    note_names(load(named, [], [], Sentences), Bindings),
    functor(Head, p, 1),
    once(clause(named:Head, _, Reference)),
    variable_names(Reference, Names).

:- end_tests(names).
