"""The files that can be imported, read as records."""
