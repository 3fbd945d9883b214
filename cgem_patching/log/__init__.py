"""What a table means, settled once: the roles of its columns, its classes, scores, times and labels."""
