"""The processes that `serve` starts beside itself, and calls between them."""
