"""What the service keeps, in SQLite or PostgreSQL. Functions run in the caller's transaction."""
