% Lesson 1. The README says how to check your answers.

% Your clauses may use pipe/2 and feeds/2 from garden.pl.

% 1. A and B are different places, and each has a pipe straight from the same place.
%    A \= B is true if A and B do not unify.
neighbours(A, B) :- pipe(A, B).

% 2. Place lies downstream of Source, at any distance. Write it without feeds/2.
downstream(Place, Source) :- pipe(Source, Place).

% 3. Count the pipes from From to To. Write 0 as z, 1 as s(z), 2 as s(s(z)), and so on.
%    So distance(tank, north, s(s(z))) is true.
distance(From, To, s(z)) :- pipe(From, To).
