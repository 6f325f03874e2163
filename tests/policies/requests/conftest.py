import pytest

from tests.policies.requests.support import Desk


@pytest.fixture
def desk(people, api_as):
    return Desk(people, api_as)
