:- encoding(utf8).

feature(floors, integer(1, 6)).
feature(zone, one_of(['far east', north, south])).

f(GrößeCm, _Zone, _Floors, _) :- GrößeCm > 10, !, fail.
f(GrößeCm, _Zone, Floors, 'it\'s small') :- GrößeCm =< 0.30000000000000004, Floors =\= 2.
f(_GrößeCm, Zone, Floors, '=odd') :-
    (   member(Zone, ['far east', north])
    ;   \+ nonvar(Zone),
        Floors > 3
    ).
f(GrößeCm, _Zone, Floors, Outcome) :-
    \+ (GrößeCm < 1, Floors > 1),
    Outcome is 1.5 + GrößeCm * 0.6 + Floors.
f(_GrößeCm, _Zone, _Floors, other).
