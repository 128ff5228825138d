"""Taking text off the site: some documents, all that a participant wrote, or a whole corpus.

Versions are revoked at once. A job then follows the text into other corpora, makes a successor
without it, and deletes every file that held it. Rows stay, so that published figures still have a source.
"""

from corpora.erasure.choosing import check_erasable
from corpora.erasure.deleting import clear_derived, delete_corpus
from corpora.erasure.erasing import erase_documents

__all__ = ["check_erasable", "clear_derived", "delete_corpus", "erase_documents"]
