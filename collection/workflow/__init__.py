"""The rules of a running study. A function that changes a `Study` expects the one from `locked`."""
