"""All Qdrant and fastembed. The index holds numbers only, and can always be rebuilt from SQL."""
