"""A lab whose corpora hold secret words, and a record, kept apart from the site, of who may have each."""

import random
from dataclasses import dataclass, field, replace

from collection import tasks as collection_tasks
from collection import withdrawal
from collection.models import Dialogue, Participant
from collection.review import verdicts
from collection.studies import publishing
from collection.workflow import arrivals
from corpora.models import Corpus
from corpora.storage.versions import open_version
from modeling import tasks as modeling_tasks
from modeling.models import ModelGroup, Report
from tests.collection import crowd
from tests.modeling.site.texts import chats, dialogue, store
from tests.turnloom.secrets.crawling import PREFIX
from turnloom_core.jobs.models import Job
from turnloom_core.jobs.running import run_next

MODEL_ROUTES = (
    "/models/",
    "/playground/",
    "/reports/",
    "/published/",
    "/api/v1/models",
    "/api/v1/experiments",
)


@dataclass(eq=False)
class Source:
    corpus: Corpus
    secrets: set = field(default_factory=set)
    documents: dict = field(default_factory=dict)  # Each one's own secret, by its id.
    readers: set = field(default_factory=set)
    models_shared: bool = False


class World:
    def __init__(self, seed, researchers, admin, client_for, api_for):
        self.random, self.researchers, self.admin = random.Random(seed), researchers, admin
        self.pages = {user: client_for(user) for user in [*researchers, admin]}
        self.api = {user: api_for(user) for user in [*researchers, admin]}
        self.gone, self.published, self.history = set(), {}, []
        self.sources = [self.new_corpus(owner) for owner in [researchers[0], *researchers]]
        self.study = crowd.open_study(
            researchers[0], target=12, turns=2, publish_every=1, items_per_assignment=2
        )
        self.study_source = Source(publishing.corpus_of(self.study), readers={researchers[0]})
        self.sources.append(self.study_source)
        self.written, self.study_readers = {}, {researchers[0]}
        self.collect()

    def may_have(self, user, secret, address):
        if secret in self.gone:
            return False
        source = next((each for each in self.sources if secret in each.secrets), None)
        if source is None:  # Random bytes or a token that only look like a secret.
            return True
        if address.startswith(("/studies/", "/review/", "/api/v1/studies", "/api/v1/review")):
            return user == self.admin or user in self.study_readers
        if user == self.admin or user in source.readers:
            return True
        if address.startswith("/published/"):
            publishers = [by for path, by in self.published.items() if address.startswith(path)]
            return any(by == source.corpus.owner or source.models_shared for by in publishers)
        return source.models_shared and address.startswith(MODEL_ROUTES)

    def new_secret(self):
        return PREFIX + "".join(self.random.choices("abcdefghijklmnopqrstuvwxy", k=6)) + "z"

    def new_corpus(self, owner):
        shared, topic, own = self.new_secret(), self.new_secret(), {}
        documents = []
        for chat, split in zip(chats(6), ["train", "train", "train", "train", "dev", "test"], strict=True):
            own[chat.id] = self.new_secret()
            texts = [f"my {shared} and my {own[chat.id]} are by my {own[chat.id]}", chat.turns[1].text]
            documents.append(replace(dialogue(chat.id, *texts, split=split), topic=topic))
        corpus = store(f"corpus{Corpus._base_manager.count()}", documents, owner).corpus
        return Source(corpus, {shared, topic, *own.values()}, own, {owner})

    def settle(self):
        """What the workers would do within a few seconds. Tagging is left out, as it would load spaCy."""
        for _ in range(2):
            collection_tasks.publish_when_due.work(None)
            modeling_tasks.watch_corpora.work(None)
            while True:
                Job.objects.unfinished().filter(name__contains="tag").delete()
                if not (run_next("quick") or run_next("heavy")):
                    break

    def published_dialogues(self):
        version = self.study_source.corpus.current
        documents = open_version(version).documents() if version else []
        return sorted([turn.text for turn in document.turns] for document in documents)

    def accepted_dialogues(self):
        return sorted(map(crowd.texts, self.study.dialogues.filter(state=Dialogue.State.ACCEPTED)))

    def shuffled_actions(self):
        """Every kind of action, so that no seed leaves one out."""
        actions = [self.share, self.follow, self.share_models, self.publish] * 3 + [self.unshare] * 2
        actions += [self.allow_models, self.untick, self.experiment, self.unpublish, self.share_study]
        actions += [self.withdraw, self.collect, self.reject, self.erase, self.release, self.delete]
        return self.random.sample(actions, len(actions))

    def do(self, action):
        self.history.append(f"{action.__name__} {action()}")

    def pick(self, things):
        return self.random.choice(things) if (things := list(things)) else None

    def live_sources(self):
        return [source for source in self.sources if Corpus.objects.filter(pk=source.corpus.pk).exists()]

    def imported_sources(self):
        return [source for source in self.live_sources() if source is not self.study_source]

    def call(self, user, method, path, body=None):
        response = getattr(self.api[user], method)(f"/api/v1/{path}", body or {}, "application/json")
        assert response.status_code < 300 or response.status_code == 422, response.text
        return response.status_code < 300

    def post(self, user, path, **fields):
        response = self.pages[user].post(path, fields)
        assert response.status_code == 302, response.text

    def save_sharing(self, source):
        others = [user.pk for user in source.readers - {source.corpus.owner}]
        allowed = {"models_shared": "on"} if source.models_shared else {}
        self.post(source.corpus.owner, f"/corpora/{source.corpus.pk}/share/", shared_with=others, **allowed)
        return source.corpus, others, allowed

    def share(self):
        source = self.pick(self.live_sources())
        source.readers.add(self.pick(user for user in self.researchers if user != source.corpus.owner))
        return self.save_sharing(source)

    def unshare(self):
        if source := self.pick(each for each in self.live_sources() if len(each.readers) > 1):
            source.readers = {source.corpus.owner}
            return self.save_sharing(source)

    def allow_models(self):
        source = self.pick(self.live_sources())
        source.models_shared = not source.models_shared
        return self.save_sharing(source)

    def share_study(self):
        """A study's corpus follows the study's shares."""
        colleague = self.researchers[1]
        self.study_readers ^= {colleague}
        if colleague in self.study_readers:
            self.study_source.readers.add(colleague)
        else:
            self.study_source.readers.discard(colleague)
        others = [colleague.pk] * (colleague in self.study_readers)
        self.post(self.study.owner, f"/studies/{self.study.pk}/share/", shared_with=others)
        return others

    def reader_and_corpus(self):
        source = self.pick(self.live_sources())
        return self.pick(sorted(source.readers, key=lambda user: user.pk)), source.corpus.name

    def follow(self):
        user, name = self.reader_and_corpus()
        wanted = {
            "corpus": name,
            "recipes": [self.pick(["mixed-domain", "document-topic"])],
            "new_documents": 1,
        }
        return user, name, ModelGroup.objects.count() < 3 and self.call(user, "post", "models", wanted)

    def share_models(self):
        if group := self.pick(ModelGroup.objects.order_by("pk")):
            others = [user.pk for user in self.researchers if user != group.owner]
            self.post(group.owner, f"/models/{group.pk}/sharing/", shared_with=others)
            return group.pk

    def untick(self):
        if group := self.pick(ModelGroup.objects.filter(corpus__deleted_at=None).order_by("pk")):
            self.pages[group.owner].post(f"/models/{group.pk}/corpora/")
            return group.pk

    def experiment(self):
        user, name = self.reader_and_corpus()
        wanted = {"experiment": "limited-domain", "corpora": [name], "options": {"spoken_words": 0}}
        return user, name, self.call(user, "post", "experiments", wanted)

    def publish(self):
        if report := self.pick(Report.objects.order_by("pk")):
            with_text = self.random.random() < 0.5
            if self.call(report.owner, "put", f"experiments/{report.pk}/link", {"with_text": with_text}):
                self.published.pop(crowd.fresh(report).public_path, None)
                self.published |= {report.public_path: report.owner} if with_text else {}
            others = [user.pk for user in self.researchers if user != report.owner]
            self.post(report.owner, f"/reports/{report.pk}/sharing/", shared_with=others)
            return report.pk, with_text

    def unpublish(self):
        if report := self.pick(Report.objects.exclude(public_key="").order_by("pk")):
            self.published.pop(report.public_path, None)
            return self.call(report.owner, "delete", f"experiments/{report.pk}/link")

    def release(self):
        source = self.pick(each for each in self.live_sources() if each.corpus.current)
        return self.call(self.admin, "post", f"corpora/{source.corpus.name}/releases", {"format": "jsonl"})

    def erase(self):
        if source := self.pick(each for each in self.imported_sources() if len(each.documents) > 3):
            name = self.pick(source.documents)
            erasure = {"documents": [name], "reason": "Asked for"}
            assert self.call(source.corpus.owner, "post", f"corpora/{source.corpus.name}/erasures", erasure)
            self.gone.add(source.documents.pop(name))
            return source.corpus, name

    def delete(self):
        source = self.pick(self.imported_sources())
        if not self.call(source.corpus.owner, "delete", f"corpora/{source.corpus.name}"):
            return None
        self.gone |= source.secrets
        self.sources.append(self.new_corpus(source.corpus.owner))
        return source.corpus

    def collect(self):
        """Fill the study, each person writing their own secret, and accept what is finished."""
        while not arrivals.refusal(crowd.fresh(self.study), None):
            worker, secret = crowd.Worker(self.study), self.new_secret()
            self.written[worker.participant.pk] = secret
            self.study_source.secrets.add(secret)
            while worker.item:
                worker.answer(f"my {secret} {crowd.sentence()}")
        for each in self.study.dialogues.filter(state=Dialogue.State.FINISHED):
            verdicts.review(each, self.study.owner, verdicts.SubmittedVerdict("accept", each.finished_at))

    def withdraw(self):
        """Often someone whose turn was dropped already, when another person withdrew."""
        staying = Participant.objects.filter(withdrew_at=None, turns__isnull=False).distinct().order_by("pk")
        if person := self.pick(staying.filter(turns__state="dropped")) or self.pick(staying):
            withdrawal.withdraw(person)
            self.gone.add(self.written[person.pk])
            return person.pk

    def reject(self):
        if chosen := self.pick(self.study.dialogues.filter(state=Dialogue.State.ACCEPTED).order_by("pk")):
            verdicts.rule(
                chosen,
                self.study.owner,
                verdicts.SubmittedVerdict("reject", chosen.finished_at, reason="Offensive"),
            )
            return chosen.pk
