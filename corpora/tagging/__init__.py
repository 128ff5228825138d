"""Parts of speech, lemmas and named entities from spaCy, as a layer over a version's cleaned words."""
