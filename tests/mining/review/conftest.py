import pytest

from tests.mining.review.scripted import Model, reviewed
from tests.support import Gateway

AT_ONCE = {"model": "upstream", "quiet_seconds": 0}


@pytest.fixture(scope="module")
def provider():
    model = Model()
    yield model
    model.close()


@pytest.fixture
def model(provider):
    provider.play(reviewed())
    return provider


@pytest.fixture(scope="module")
def gateway(_guard, provider, tmp_path_factory):
    gateway = Gateway(provider, tmp_path_factory.mktemp("reviewed"), mining=AT_ONCE).start()
    yield gateway
    gateway.stop()
