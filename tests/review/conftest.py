import pytest

from collection.models import Dialogue, Flag, Item, Participant
from collection.studies import lifecycle
from collection.workflow import chains
from collection.workflow.locking import locked
from tests.review.tabs import Tab


@pytest.fixture
def second_annotator(make_user):
    return make_user("annotator")


@pytest.fixture
def make_study(researcher, annotator, second_annotator):
    def make(**settings):
        settings = {"name": "Kitchen talk", "turns": 3, "double_review_percent": 0, **settings}
        study = lifecycle.create_study(researcher, reviewers=[annotator, second_annotator], **settings)
        lifecycle.launch(study)
        return study

    return make


@pytest.fixture
def finish():
    """Makes a finished dialogue, each turn by a new participant."""

    def make(study, texts=("Is the kettle on?", "I just filed it.", "Lovely."), flagged=False, writer=None):
        with locked(study.pk) as study:
            dialogue = chains.start(study)
            for position, text in enumerate(texts, 1):
                user = writer if position == 1 else None
                author = Participant.objects.create(
                    study=study, user=user, platform_id=f"W{dialogue.pk}x{position}"
                )
                turn = chains.new_turn(study, dialogue, position, text, author)
                turn.save()
                assignment = author.assignments.create(study=study, expires_at=turn.created_at, state="ended")
                assignment.items.create(
                    participant=author, dialogue=dialogue, position=position, state=Item.State.ANSWERED
                )
            # The last turn is judged too.
            assignment.items.update(judged_turn=turn, plausible=True)
            chains.change(study, dialogue, length=len(texts))
            if flagged:
                chains.add_flags(study, dialogue.turns.filter(pk=turn.pk), Flag.Kind.FAST)
                dialogue.refresh_from_db()
            chains.finish(study, dialogue)
        return Dialogue.objects.get(pk=dialogue.pk)

    return make


@pytest.fixture
def queue_page(client_for):
    return lambda user, study: Tab(client_for(user), f"/review/{study.pk}/")


@pytest.fixture
def ruling_page(client_for, researcher):
    return lambda dialogue: Tab(client_for(researcher), f"/review/dialogues/{dialogue.pk}/")


@pytest.fixture
def dialogue_page(client_for, researcher):
    return lambda dialogue: Tab(
        client_for(researcher), f"/studies/{dialogue.study_id}/dialogues/{dialogue.pk}/"
    )
