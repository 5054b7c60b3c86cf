"""Every experiment of paper 1, repeated on a user's own table."""
