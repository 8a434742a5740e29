"""A language model's review of what was mined locally. Nothing that it says is taken on trust."""
