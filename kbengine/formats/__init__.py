"""Private. Other notations in, as Prolog clauses, and rules back out."""
