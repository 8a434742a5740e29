"""What the stages and the admin API share."""
