"""Small seeded corpora, and a way to store them."""

import random

from corpora.documents import Document, Turn
from corpora.models import Corpus
from corpora.provenance import Provenance
from corpora.versions.creating import create_version
from turnloom_core.foundation.files import local_path, stored_names
from turnloom_core.jobs.models import Job

KITCHEN = ["kettle", "teapot", "saucepan", "ladle", "colander", "toaster", "blender", "spatula"]
GARDEN = ["trowel", "wheelbarrow", "hosepipe", "compost", "seedling", "greenhouse", "shovel", "trellis"]
PLACES = ["shelf", "table", "stairs", "doorstep", "windowsill", "bench"]
DAYS = ["yesterday", "today", "recently", "earlier", "lately"]


def dialogue(name, *texts, split=None):
    return Document(name, [Turn("AB"[n % 2], text) for n, text in enumerate(texts)], split=split)


def chats(count=20, things=KITCHEN, first=0, split=None):
    def one(number):
        pick = random.Random(f"{things[0]}{number}").choice
        thing = pick(things)
        return dialogue(
            f"{things[0]}-{number}",
            f"have you seen my {thing} or the {pick(things)} {pick(DAYS)}",
            f"the {thing} was on the {pick(PLACES)} by the {pick(PLACES)}",
            f"thanks so much friend{number}",
            split=split,
        )

    return [one(number) for number in range(first, first + count)]


def store(name="kitchen", documents=None, owner=None, **facts):
    corpus = Corpus.objects.filter(name=name).first() or Corpus(name=name, owner=owner)
    version = create_version(corpus, documents or chats(), Provenance(**facts), "none")
    # Tagging would load spaCy, which few of these tests need.
    Job.objects.filter(name__startswith="corpora.").exclude(name="corpora.erase").delete()
    return version


def stored_bytes():
    return b"".join(local_path(name).read_bytes() for name in stored_names("modeling"))
