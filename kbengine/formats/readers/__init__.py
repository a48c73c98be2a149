"""One module for each notation. Each has a ``FORMATS`` list, and is found by being here."""
