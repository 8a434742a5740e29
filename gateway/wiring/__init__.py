"""Where the parts are made, and each is handed those that it uses. Only the ways in see them all."""
