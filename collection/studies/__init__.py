"""A study as its researcher sees it: its settings, its state, its progress and its corpus."""
