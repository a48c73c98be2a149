"""Private. SWI-Prolog in a worker process that can be killed."""
