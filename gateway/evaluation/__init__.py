"""Measuring recall on a set of questions, through the real pipeline."""
