"""Each lesson's goals pass right answers, however written, and fail wrong ones."""

import io
import re
from pathlib import Path

import pytest

import kbengine

COURSE = Path(__file__).resolve().parent.parent / "examples" / "course"

# For each exercise in turn, an edit that puts a likely slip into the solution.
SLIPS = {
    "01": [(", A \\= B", ""), ("downstream(Place, Next)", "pipe(Next, Place)"), ("s(Rest)", "Rest")],
    "02": [("Total is", "Total ="), ("Right|_]", "Right]"), ("H =< Limit, ", "")],
    "03": [("gate(_, Place), \\+ gate(Place, _)", "\\+ gate(Place, _), gate(_, Place)"), ("Size) :- Width < 10, !, Size = small", "small) :- Width < 10, !"), ("To, [From], Route", "To, [], Route")],
    "04": [("Fence #=", "Fence is"), ("Seeds #>= 1", "Seeds #>= 0"), ("    all_different(Beds),\n", "")],
    "05": [("forall(member(Need, Needs), follows(Need, Signs))", "member(Need, Needs), follows(Need, Signs)"), ("because(Aim, Trees)", "because(Trees)"), ("Aims) :- askable(Sign)", "Aims)")],
    "06": [("Moisture < 30", "Moisture =< 30"), ("25, Humidity", "25 ; Humidity"), ("Temp =< 35", "Temp < 35")],
    "07": [("heater(Temp, high)", "heater(Temp, low) :- Temp < 15.\nheater(Temp, high)"), ("!, fail", "fail"), ("Wind =< 40", "\\+ 40 < Wind")],
    "08": [("(3/10 * 6/10)", "(3/10 * 8/10)"), ("6/10 - 3/10 * 6/10", "6/10"), ("Heat > 2, Heat =< 7, Dry > 2, Dry =< 7", "Heat >= 5, Dry >= 5")],
    "09": [("(3 * 30/70 + 2 * 30/70 + 1 * 20/40) / 6", "(3/7 + 3/7 + 1/2) / 3"), ("3 * 30/60 + 2 * 30/60 + 1 * 20/40", "5 * 30/40 + 1"), ("Heat =< 5", "Heat < 5")],
    "10": [("1/8", "1/10"), ("weights(1, 1, 0)", "weights(0, 1, 0)"), ("water(_, _, no).", "water(_, Dry, no) :- Dry =< 4.")],
    "11": [("    Peer \\== Me,\n", ""), ("Theirs > Mine", "Theirs >= Mine"), ("Peer, Me, retained", "Me, Peer, retained")],
}  # fmt: skip
OTHER_WAYS = {
    "03": ("Width < 25, !, Size = medium.\nsize(_, large).", "( Width < 25 -> Size = medium ; Size = large )."),
    "06": ("alarm(Temp, off) :- Temp >= 5, Temp =< 35.", "alarm(_, off)."),
    "08": ("Heat > 2, Heat =< 7, Dry > 2, Dry =< 7", "Heat > 4, Heat < 6.5"),
    "09": ("(3 * 30/70 + 2 * 30/70 + 1 * 20/40) / 6", "0.440"),
}  # fmt: skip


@pytest.mark.parametrize("folder", sorted(COURSE.glob("[0-9]*")), ids=lambda path: path.name)
@pytest.mark.sampled(3)
def test_a_lesson(folder, write):
    solution, lesson = folder / "solution.pl", folder.name[:2]

    def edited(name, old, new):
        assert solution.read_text("utf-8").count(old) == 1
        return write(f"{name}.pl", solution.read_text("utf-8").replace(old, new))

    right = edited("right", *OTHER_WAYS.get(lesson, ("one way to", "another way to")))
    slips = [edited(f"slip{n}", *slip) for n, slip in enumerate(SLIPS[lesson])]
    files = [right, folder / "exercises.pl", *slips]
    grades = kbengine.grade(solution, files, folder / "goals.pl")
    failed = [{mistake.hint[9] for mistake in grade.mistakes} for grade in grades]
    assert [grade.problem for grade in grades] == [None] * 5
    assert failed[:2] == [set(), {"1", "2", "3"}]
    assert [min(each, default=None) for each in failed[2:]] == ["1", "2", "3"]


@pytest.mark.parametrize("folder", sorted(COURSE.glob("[0-9]*")), ids=lambda path: path.name)
@pytest.mark.sampled(4)
def test_the_commands_for_the_exercises_run_from_the_root(folder, cli, monkeypatch):
    page = (folder / "README.md").read_text("utf-8")
    monkeypatch.chdir(COURSE.parent.parent)
    first_goal = re.search(r"^[a-z].*", (folder / "goals.pl").read_text("utf-8"), re.M)[0]
    monkeypatch.setattr("sys.stdin", io.StringIO(first_goal))
    page = page.replace("$L", re.search("^L=(.*)", page, re.M)[1])
    runs = [cli(*line.split()) for line in re.findall(r"^\./run kbengine (.*)", page, re.M)]
    assert [(run.status, run.err) for run in runs] in ([(1, "")], [(1, ""), (0, "")])


def test_the_first_listing_is_laid_out(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("listing(feeds)."))
    assert ":-\n    pipe(" in cli("repl", "--kb", COURSE / "01-recursion/garden.pl").out


def test_the_consultation_goes_as_the_lesson_shows(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("diagnose.\nwhy.\nyes.\nyes.\nyes\n.\n"))
    printed = cli("repl", "--kb", COURSE / "05-expert/doctor.pl").out
    page = (COURSE / "05-expert/README.md").read_text("utf-8")
    assert printed.startswith("wet_soil? I am trying to show [overwatered,root_rot].\nwet_soil? ")
    assert printed[printed.index("root_rot, because") :] in page
