"""Models that need PyTorch. Nothing imports it until one of them is trained or asked for a word."""
