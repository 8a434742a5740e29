"""Turning what was said into what is remembered."""
