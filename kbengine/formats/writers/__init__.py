"""One module for each notation that rules can be written in."""
