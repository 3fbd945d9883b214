"""Benchmarks beside the peers."""
