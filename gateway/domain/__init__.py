"""The vocabulary that every layer shares: types only."""
