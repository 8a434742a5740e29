"""Reading and measuring text. No I/O."""
