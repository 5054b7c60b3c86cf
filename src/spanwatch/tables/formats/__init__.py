"""One module a format. Each turns a file's content into cells, and says what it knows of them."""
