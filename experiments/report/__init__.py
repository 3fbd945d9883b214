"""The report: agreement with the papers, and a verdict on each claim."""
