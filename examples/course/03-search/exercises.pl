% Lesson 3. The README says how to check your answers.

% Your clauses may use gate/2, step/2 and locked/1 from paths.pl. step/2 goes through a gate either way.

% 1. Place is a dead end if some gate/2 leads to it, and no gate/2 leads from it.
dead_end(Place) :- gate(_, Place).

% 2. The size of a pot is small below 10, medium below 25, and else large. There must be one answer,
%    and size(5, large) must fail.
size(Width, small) :- Width < 10.
size(Width, medium) :- Width < 25.
size(_, large).

% 3. Route lists the places from From to To, both included. It moves by step/2, and never enters
%    a locked place or visits a place twice. Give every such route.
route(From, To, [From, To]) :- step(From, To).
