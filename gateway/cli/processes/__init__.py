"""The processes that `serve` starts, and where each of them begins."""
