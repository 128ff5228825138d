"""Counts the keystrokes of a perfect typist.

`prediction.suggest` defines the list that is shown. Making it for every letter would be too slow for a whole
test text, so these kernels only count the words that it would put before the wanted one.
"""
