"""Wire formats. Raw JSON stays in here. No I/O."""
