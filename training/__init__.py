"""The classifier's data, which is model-labelled, and the scripts that train and measure it."""
