"""From a frame to typed rows: column types, labels and screening."""
