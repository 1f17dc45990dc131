"""What the generator asks of a language, and the list of them. The work is in `targets`."""
