from collections.abc import Iterator

import pytest

from kbengine.runtime.session import Session


@pytest.fixture(scope="session")
def session() -> Iterator[Session]:
    session = Session(memory_limit=256)
    yield session
    session.close()
