from tests.support.fronted import customer, fronted, model  # noqa: F401
