:- module(kb_isolation,
          [ isolated/1                  % :Goal
          ]).
:- use_module(settings, [without_settings/1]).

:- meta_predicate isolated(0).

/** <module> Work whose result all units share

A library is loaded when a goal first needs it. That goal may be under its unit's operators and
flags, inside snapshot/1, or under a limit on inferences. Each of these would leave the library
broken for every other unit, and none reaches into another engine.
*/

%!  isolated(:Goal) is semidet.
%
%   Call Goal once in an engine of its own, with the settings of no unit. It binds nothing.

isolated(Goal) :-
    without_settings(setup_call_cleanup(engine_create(_, Goal, Engine),
                                        ( engine_next(Engine, _) -> Holds = true ; Holds = false ),
                                        engine_destroy(Engine))),
    Holds == true.

%   The hook fails, so that SWI-Prolog goes on to import from the module that is now loaded.

:- multifile user:prolog_load_file/2.

user:prolog_load_file(_:Source, Options) :-
    \+ source_location(_, _),
    \+ nb_current(kb_is_loader, true),
    ( memberchk(must_be_module(true), Options) -> true ; Source = library(_) ),
    absolute_file_name(Source, File, [file_type(prolog), access(read), file_errors(fail)]),
    \+ source_file(File),
    isolated(( nb_setval(kb_is_loader, true), load_files(File, [imports([])]) )),
    fail.
