"""The test suite. Its folders mirror gateway/, and tests/support is the harness."""

import pytest

pytest.register_assert_rewrite("tests.support", "tests.clients.apps.shared")
