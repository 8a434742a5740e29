"""Budgeting, rendering and placing what was recalled. No I/O."""
