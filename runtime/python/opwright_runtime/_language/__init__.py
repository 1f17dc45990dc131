"""What a worker of any version asks of this runtime. The protocol fixes this path."""
