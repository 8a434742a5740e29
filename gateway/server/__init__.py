"""Listening, and who may call: keys, hosts and limits."""
