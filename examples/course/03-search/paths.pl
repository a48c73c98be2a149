% A synthetic garden: gate(From, To).
gate(door, lawn).
gate(lawn, pond).
gate(lawn, beds).
gate(door, beds).
gate(pond, orchard).
gate(beds, orchard).
gate(beds, shed).

locked(pond).
locked(shed).

step(A, B) :- gate(A, B) ; gate(B, A).

larger(A, B, Max) :- A >= B, !, Max = A.
larger(_, B, B).
