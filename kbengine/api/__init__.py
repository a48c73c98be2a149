"""Private. The code behind the names that the top-level package exports."""
