"""Results for people: progress, the terminal summary and the HTML page."""
