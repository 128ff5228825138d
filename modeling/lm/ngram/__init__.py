"""Backoff n-gram models: counting, estimation, queries and other tools' formats."""
