"""Private. Prolog terms, their text, and the translation of clauses to conditions."""
