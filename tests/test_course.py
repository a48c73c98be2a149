"""The course's checker passes right answers, however written, and fails wrong ones."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

COURSE = Path(__file__).resolve().parent.parent / "examples" / "course"
CHECK = runpy.run_path(str(COURSE / "check.py"))
main, FOLDERS = CHECK["main"], CHECK["FOLDERS"]

# For each exercise in turn, an edit that puts a likely slip into the solution.
SLIPS = {
    "1": [("Moisture < 30", "Moisture =< 30"), ("25, Humidity", "25 ; Humidity"), ("Temp =< 35", "Temp < 35")],
    "2": [("heater(Temp, high)", "heater(Temp, low) :- Temp < 15.\nheater(Temp, high)"), ("!, fail", "fail"), ("Wind =< 40", "\\+ 40 < Wind")],
    "3": [("(3/10 * 6/10)", "(3/10 * 8/10)"), ("6/10 - 3/10 * 6/10", "6/10"), ("Heat > 2, Heat =< 7, Dry > 2, Dry =< 7", "Heat >= 5, Dry >= 5")],
    "4": [("(3 * 30/70 + 2 * 30/70 + 1 * 20/40) / 6", "(3/7 + 3/7 + 1/2) / 3"), ("3 * 30/60 + 2 * 30/60 + 1 * 20/40", "5 * 30/40 + 1"), ("Heat =< 5", "Heat < 5")],
    "5": [("1/8", "1/10"), ("weights(1, 1, 0)", "weights(0, 1, 0)"), ("water(_, _, no).", "water(_, Dry, no) :- Dry =< 4.")],
    "6": [("    Peer \\== Me,\n", ""), ("Theirs > Mine", "Theirs >= Mine"), ("Peer, Me, retained", "Me, Peer, retained")],
}  # fmt: skip


def edited(lesson, edits, folder):
    text = (FOLDERS[lesson] / "solution.pl").read_text("utf-8")
    for old, new in edits:
        assert text.count(old) == 1
        text = text.replace(old, new)
    (folder / "mine.pl").write_text(text, "utf-8")
    return str(folder / "mine.pl")


def verdicts(capsys):
    return re.findall(r"^Exercise \d: (right|not yet)", capsys.readouterr().out, re.MULTILINE)


@pytest.mark.parametrize("lesson", FOLDERS)
def test_the_solution_passes(lesson, capsys):
    assert main([lesson, str(FOLDERS[lesson] / "solution.pl")]) == 0
    assert verdicts(capsys) == ["right"] * 3


@pytest.mark.parametrize("lesson", FOLDERS)
def test_every_untouched_exercise_fails(lesson, capsys):
    assert main([lesson]) == 1
    assert verdicts(capsys) == ["not yet"] * 3


@pytest.mark.parametrize("lesson", FOLDERS)
def test_a_likely_slip_fails_each_exercise(lesson, tmp_path, capsys):
    assert main([lesson, edited(lesson, SLIPS[lesson], tmp_path)]) == 1
    assert verdicts(capsys) == ["not yet"] * 3


def test_the_last_policy_fails_by_its_own_slip(tmp_path, capsys):
    assert main(["6", edited("6", SLIPS["6"][2:], tmp_path)]) == 1
    assert verdicts(capsys) == ["right", "right", "not yet"]


@pytest.mark.parametrize(
    ("lesson", "old", "new"),
    [
        ("1", "alarm(Temp, off) :- Temp >= 5, Temp =< 35.", "alarm(_, off)."),
        ("3", "Heat > 2, Heat =< 7, Dry > 2, Dry =< 7", "Heat > 4, Heat < 6.5"),
        ("4", "(3 * 30/70 + 2 * 30/70 + 1 * 20/40) / 6", "0.440"),
    ],
)
def test_another_right_answer_passes(lesson, old, new, tmp_path):
    assert main([lesson, edited(lesson, [(old, new)], tmp_path)]) == 0


def test_a_syntax_error_is_located(tmp_path):
    file = edited("1", [("Moisture < 30", "Moisture < (30")], tmp_path)
    done = subprocess.run(
        [sys.executable, COURSE / "check.py", "1", file], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "mine.pl:4" in done.stderr
    assert "Traceback" not in done.stderr
