"""The data, which is model-labelled, and the scripts that fit the shipped weights. None of it is installed."""
