% Lesson 5. The README says how to check your answers.

% Your clauses may use rule/2 and askable/1 from doctor.pl. The user is not asked anything:
% Signs is the list of signs that the plant has.

% 1. Aim follows from Signs if it is in Signs, or if it has a rule whose needs all follow from Signs.
follows(Aim, Signs) :- member(Aim, Signs).

% 2. The third argument shows how the first follows from Signs. It is told(Sign) for a sign, or
%    because(Aim, Trees) with a tree for each of the rule's needs, in order.
how(Sign, Signs, told(Sign)) :- member(Sign, Signs).

% 3. While trying to show Aim, the shell may ask about Sign. The third argument says why: it lists
%    the conclusions that lead from Sign to Aim, starting with the one that needs Sign.
asks(Aim, Sign, [Aim]) :- rule(Aim, Needs), member(Sign, Needs).
