"""Results as text, JSON, pages and pictures. A renderer reads a result's fields, and imports no job."""
