"""From files to frames, and from frames to files."""
