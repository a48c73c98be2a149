import subprocess
from pathlib import Path

import pytest

from kbengine.resources import resource


@pytest.mark.parametrize(
    "suite", sorted(resource("prolog/tests").glob("*.plt")), ids=lambda path: path.stem
)
def test_plunit_suite(suite: Path) -> None:
    strict = ["--on-error=status", "--on-warning=status"]
    command = ["swipl", "-f", "none", *strict, "-g", "run_tests", "-t", "halt", "-s", str(suite)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stdout + result.stderr
