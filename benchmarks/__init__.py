"""This project beside its peers; see docs/benchmarks.md."""
