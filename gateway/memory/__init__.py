"""What is known of a user: finding, counting, rating, deleting and erasing it."""
