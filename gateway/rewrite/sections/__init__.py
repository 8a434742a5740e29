"""The block's sections."""
