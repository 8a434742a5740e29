"""A request's messages as turns, in the form that is stored and recognised again."""
