"""Taking text off the site: some documents, all that a participant wrote, or a whole corpus.

Versions are revoked at once. A job then follows the text into other corpora, makes a successor
without it, and deletes every file that held it. Rows stay, so that published figures still have a source.
"""
