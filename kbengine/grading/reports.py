"""Grades as CSV, JUnit XML and Gradescope's results.json."""

from __future__ import annotations

import json
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kbengine.formats.writers import table
from kbengine.grading.results import Grades, printable


def as_csv(grades: Grades) -> str:
    rows = [grades.row(each) | {"passed": str(each.passed).lower()} for each in grades]
    return table.write([tuple(rows[0]), *(tuple(row.values()) for row in rows)])


def as_gradescope(grades: Grades) -> str:
    """For one submission. Without ``output_format``, Gradescope would read the output as HTML."""
    [grade] = grades
    feedback = {mistake.number: mistake.feedback() for mistake in grade.mistakes}
    tests = []
    for number, question in enumerate(grades.questions, 1):
        wrong = grade.problem or feedback.get(number)
        tests.append(
            {
                "name": ": ".join(filter(None, [question.part, question.goal])),
                "score": 0 if wrong else question.points,
                "max_score": question.points,
                "status": "failed" if wrong else "passed",
                "output": printable(wrong or ""),
                "visibility": "hidden" if question.hidden else "visible",
            }
        )
    output = printable("\n".join(grade.loading()))
    page = {"score": grade.score, "output": output, "output_format": "text", "tests": tests}
    return json.dumps(page, indent=2) + "\n"


def as_junit(grades: Grades) -> str:
    """A suite for each submission, and a case for each goal."""
    root = Element("testsuites")
    for grade in grades:
        counts = {"tests": len(grades.goals), "failures": len(grade.mistakes)}
        counts["errors"] = len(grades.goals) if grade.problem else 0
        suite = SubElement(
            root, "testsuite", {n: str(c) for n, c in counts.items()}, name=grade.name
        )
        mistakes = {mistake.number: mistake for mistake in grade.mistakes}
        for number, goal in enumerate(grades.goals, 1):
            case = SubElement(suite, "testcase", name=goal, classname=grade.name)
            if grade.problem:
                SubElement(case, "error", message=grade.problem)
            elif mistake := mistakes.get(number):
                SubElement(case, "failure", message=mistake.problem).text = str(mistake)
    indent(root)
    return printable(f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n')
