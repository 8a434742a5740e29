"""Choosing what a request should be reminded of."""
