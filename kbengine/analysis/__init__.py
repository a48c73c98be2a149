"""Private. Exact reasoning about decision lists: check, diff, simplify, merge and why-not."""
