"""A reply that takes several rounds, because the model calls tools that the gateway answers. One file an API."""
