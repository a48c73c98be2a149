import pytest

import kbengine


@pytest.fixture
def graded(write):
    def grade(reference, submission, goals=None, **options):
        files = write("reference.pl", reference), write("mine.pl", submission)
        [found] = kbengine.grade(*files, goals and write("goals.pl", goals), **options)
        return found

    return grade
