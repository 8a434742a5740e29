"""Writing an exchange down."""
