"""Private. Tables, domains, labels, and the binding of names to columns."""
