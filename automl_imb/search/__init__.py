"""One search: what it may try, what it knows, and what it tries next. Nothing here reads a clock."""
