"""Experiments and the command line of cgem-patching."""
