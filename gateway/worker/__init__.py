"""Work that happens after the reply has gone out."""
