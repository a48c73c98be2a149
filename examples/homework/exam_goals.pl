:- forbid([include/3, exclude/3, findall/3]).

:- part(basics, 4).
evens([], Evens).
% What stops your last clause from dropping an even number?
evens([1, 2], Evens).

:- part(general, 4).
for_all([List = list(between(-9, 9))], evens(List, Evens)).

:- part(long, 2, hidden).
numlist(1, 12, _List), evens(_List, Evens).
