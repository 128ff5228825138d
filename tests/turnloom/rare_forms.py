"""Pages whose forms appear only after something has happened: a pause, a restore, a first verdict."""

from collection.models import Study
from collection.payments.actions import decisions, publishing
from collection.payments.ledger import debts
from collection.payments.platforms import platform_of
from collection.review import edits, queue, verdicts
from collection.studies import openers
from collection.workflow import people
from modeling.models import ModelGroup
from modeling.retraining import groups
from modeling.running import launching, runs
from tests.collection import crowd
from tests.collection.payments.conftest import SITE, Lab
from tests.modeling.site.texts import chats, store
from turnloom_core.accounts.tokens import create_token


def rare_paths(admin, prolific):
    create_token(admin, "a keyboard")
    return ["/account/", *_studies(admin), *_reviews(admin), *_payments(admin, prolific), *_models(admin)]


def _studies(admin):
    study = crowd.open_study(admin)
    openers.add_openers(study, [openers.Opener(turns=["Is it still raining outside?"])])
    (invited,) = people.invite(study, ["Ann"], admin)
    return [f"/studies/{study.pk}/settings/", invited.get_absolute_url()]


def _reviews(admin):
    read, edited, skipped = (
        crowd.fill(crowd.open_study(admin, turns=2, double_review_percent=100)) for _ in range(3)
    )
    first = queue.next_dialogue(read, admin)
    verdicts.review(first, admin, verdicts.SubmittedVerdict("accept", first.finished_at))
    edits.make(queue.next_dialogue(edited, admin), None, "weather", admin)
    while dialogue := queue.next_dialogue(skipped, admin):
        queue.skip(dialogue, admin)
    return [f"/review/{read.pk}/overview/", *(f"/review/{each.pk}/" for each in (read, edited, skipped))]


def _payments(admin, prolific):
    by_hand = crowd.fill(crowd.open_study(admin, turns=2, reward=1))
    debts.record_work(by_hand)
    debts.after_restore()
    for study in Study.objects.exclude(pk=by_hand.pk):
        debts.record_work(study)
        decisions.pay_all_held(study, admin)
    owing = crowd.fill(crowd.open_study(admin, turns=2, reward=1))
    debts.record_work(owing)

    drafted = Lab(prolific, admin).study
    publishing.save_draft(drafted, SITE + drafted.join_path)
    paused = Lab(prolific, admin).as_if_published()
    paused.approved()
    platform_of(paused.study).pause()
    paused.sync(times=2)
    return [
        *(f"/studies/{each.pk}/payments/sheets/" for each in (by_hand, owing)),
        f"/studies/{by_hand.pk}/payments/{by_hand.payments.first().pk}/",
        f"/studies/{drafted.pk}/recruiting/",
        *(f"/studies/{paused.study.pk}/{page}" for page in ("recruiting/", "payments/differences/")),
        f"/studies/{paused.study.pk}/payments/top-up/?total=2",
    ]


def _models(admin):
    corpus = store("growing", chats(30), admin).corpus
    group = groups.finish(groups.follow_corpus(corpus, admin, ["kneser-ney"], others=[]))
    store("growing", chats(40), admin)
    groups.request_training(group)
    groups.finish(ModelGroup.objects.get(pk=group.pk))
    version = launching.current_version(corpus)
    running, cancelled = (launching.launch("recipes", [version], admin, title=title) for title in "AB")
    runs.cancel(cancelled, admin)
    job = running.steps.get().job
    return [*(each.get_absolute_url() for each in (group, running, cancelled)), f"/jobs/{job.pk}/"]
