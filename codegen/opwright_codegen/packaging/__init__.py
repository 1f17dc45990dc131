"""What a new project starts with, and the hook that decides which of its files are published."""
