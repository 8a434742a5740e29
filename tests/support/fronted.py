"""Fixtures for a gateway in front of a `Model`. A folder's conftest.py imports them."""

from contextlib import ExitStack

import pytest

from tests.support.apis import Model
from tests.support.gateways import Gateway
from tests.support.postgres import fresh_database

# Each folder that imports a fixture gets a copy of it, so what they share is kept here.
_shared = {}


def _once(request, key, make):
    if key not in _shared:
        stack = ExitStack()
        request.session.addfinalizer(stack.close)
        _shared[key] = make(stack)
    return _shared[key]


@pytest.fixture
def model(request):
    def make(stack):
        made = Model()
        stack.callback(made.close)
        return made

    shared = _once(request, "model", make)
    shared.will()
    return shared


@pytest.fixture
def fronted(request, model, database, tmp_path_factory):
    """`fronted(second_pass={"rounds": 2})`: a gateway, shared by the tests that ask for the same settings."""

    def on(**sections):
        def make(stack):
            gateway = Gateway(model, tmp_path_factory.mktemp("fronted"), **sections)
            if database == "postgres":
                gateway.configure(storage={"url": stack.enter_context(fresh_database())})
            stack.callback(gateway.stop)
            return gateway.start()

        return _once(request, (database, repr(sections)), make)

    return on


@pytest.fixture
def customer(fronted):
    """Someone new, on default settings."""
    return fronted().user()
