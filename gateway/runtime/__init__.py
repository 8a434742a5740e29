"""Process machinery: faults, deadlines, threads, metrics and traces."""
