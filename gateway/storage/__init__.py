"""All SQL. One set of queries serves SQLite and PostgreSQL, and each query on a user's data names its owner."""
