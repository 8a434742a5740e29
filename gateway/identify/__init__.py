"""Who is asking, what they said, and where it stands in their conversation."""
