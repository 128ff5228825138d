"""Array files, packed strings and thread pools, shared with `modeling.lm`. No Django."""
