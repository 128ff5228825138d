"""Making, naming and pruning corpus versions. Their files belong to `corpora.storage`."""
