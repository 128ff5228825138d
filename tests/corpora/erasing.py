from corpora.erasure.choosing import select_documents
from corpora.erasure.erasing import erase_found


def erase_documents(corpus, ids, reason, actor=None, version=None):
    """Erases by id, without the refusals of `check_erasable` that a page, route or command applies first."""
    return erase_found(corpus, select_documents(corpus, list(ids), version).places, reason, actor)
