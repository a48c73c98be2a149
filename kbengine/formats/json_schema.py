"""What the reader and the writer of kbengine's JSON rules must agree on."""

FORMAT = "kbengine-rules"
VERSION = 1

CONNECTIVES = {"all": ",", "any": ";"}
TESTS = {
    "<": "<",
    "<=": "=<",
    ">": ">",
    ">=": ">=",
    "=": "==",
    "!=": "\\==",
    "in": "member",
    "present": "nonvar",
    "number": "number",
    "text": "atom",
}
"""The Prolog goal behind each ``test``. The last three take no ``value``."""
FUNCTIONS = {"+": (1, 2), "-": (1, 2), "*": (2,), "/": (2,), "abs": (1,), "min": (2,), "max": (2,)}
"""What a formula may use, with the numbers of arguments."""
