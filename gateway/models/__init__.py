"""The local models: two text encoders, and the small trained heads that read their output."""
