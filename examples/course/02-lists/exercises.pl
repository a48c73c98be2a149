% Lesson 2. The README says how to check your answers.

% 1. Total is the sum of a list of numbers. Add the clause for a list that is not empty.
total([], 0).

% 2. In the list, Right comes immediately after Left. There may be several answers.
beside(Left, Right, [Left, Right]).

% 3. Tall holds the heights above Limit, in their order. There must be just one answer.
taller(_Limit, Heights, Heights).
