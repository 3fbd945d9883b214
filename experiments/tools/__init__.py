"""Both methods on the user's own files."""
