"""The package's own tests. ../test_python_package.py runs them, with a driver on the path."""

import logging

import cudalog
import pytest
from driver import Heard


@pytest.fixture(autouse=True)
def _unregister():
    yield
    cudalog.unregister()


@pytest.fixture
def heard():
    """A handler on a logger of its own."""
    handler = Heard()
    handler.logger = logging.Logger("heard")
    handler.logger.addHandler(handler)
    return handler
