"""What a command prints: mistakes with their places, progress and colour."""
