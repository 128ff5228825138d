"""Models that wrap others: mixtures, topics, caches and parts of speech."""
