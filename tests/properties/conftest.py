from tests.support.fronted import fronted, model  # noqa: F401
