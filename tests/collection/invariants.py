"""What must hold of a study at every moment, counted afresh from its rows."""

from collections import Counter, defaultdict
from decimal import Decimal
from itertools import combinations

from collection.models import Dialogue, Item, Turn
from collection.review import queue, tallies
from collection.review.models import Review


def check_invariants(study, acknowledged=()):
    """`acknowledged` holds an (item id, text) pair for each answer that the site said it had taken."""
    study.refresh_from_db()
    dialogues = list(study.dialogues.all())
    turns = list(Turn.objects.filter(dialogue__study=study).select_related("author"))
    items = list(Item.objects.filter(assignment__study=study).select_related("assignment", "participant"))
    _check_people_and_slots(dialogues, turns, items)
    _check_chains(study, dialogues, turns)
    _check_money(study, items)
    _check_nothing_is_lost(turns, items, acknowledged)


def _check_people_and_slots(dialogues, turns, items):
    seats = [(item.participant_id, item.dialogue_id) for item in items if item.dialogue_id]
    assert len(seats) == len(set(seats)), "someone was in a dialogue twice"
    assert {(turn.author_id, turn.dialogue_id) for turn in turns if turn.author_id} <= set(seats)

    held = [item for item in items if item.state == "held"]
    assert all(item.assignment.state == "working" for item in held)
    for dialogue in dialogues:
        holders = [item.position for item in held if item.dialogue_id == dialogue.pk]
        on_offer = [dialogue.open_slot] if dialogue.open_slot else []
        expected = [dialogue.length + 1] if dialogue.state == "growing" else []
        assert holders + on_offer == expected, "a slot is held by two, or is lost"


def _check_chains(study, dialogues, turns):
    chains = defaultdict(list)
    for turn in turns:
        if turn.state == "live":
            chains[turn.dialogue_id].append(turn.position)
            assert turn.text and not (turn.author and (turn.author.blocked_at or turn.author.withdrew_at))
    for dialogue in dialogues:
        assert sorted(chains[dialogue.pk]) == list(range(1, dialogue.length + 1))
        assert dialogue.length == study.turns or dialogue.state not in ("finished", "accepted")

    live = [dialogue for dialogue in dialogues if dialogue.state in Dialogue.LIVE]
    assert study.dialogue_counts == Counter(f"{d.state}/{d.length}" for d in dialogues)
    assert study.scenario_counts == Counter(d.scenario for d in live if d.scenario)
    assert tallies.sample(study).unread == sum(
        d.state == "accepted" and not d.reviews_wanted for d in dialogues
    )
    assert study.removed_turn_counts == Counter(str(t.position) for t in turns if t.state != "live")


def _check_money(study, items):
    assignments = list(study.assignments.all())
    done = Counter(item.assignment_id for item in items if item.state in Item.PAID)
    assert sum(assignment.cost for assignment in assignments) == study.committed <= study.budget
    assert (study.items_answered, study.assignments_worked) == (done.total(), len(done))
    assert study.people_worked == len(
        {assignment.participant_id for assignment in assignments if assignment.items_done}
    )
    assert abs(study.seconds_worked - sum(assignment.seconds_worked for assignment in assignments)) < 0.001
    for assignment in assignments:
        assert assignment.items_done == done[assignment.pk] <= study.items_per_assignment
        if assignment.state == "working":
            assert assignment.cost == study.place_cost
        else:
            share = study.reward * assignment.items_done / study.items_per_assignment
            assert share - Decimal("0.005") <= assignment.earned <= study.reward
            may_time_out = study.recruiter == "prolific" and assignment.earned
            assert assignment.cost == (
                study.place_cost if may_time_out else study.with_fees(assignment.earned)
            )


def _check_nothing_is_lost(turns, items, acknowledged):
    written = {(turn.author_id, turn.dialogue_id): turn.text for turn in turns}
    by_id = {item.pk: item for item in items}
    for item_id, text in acknowledged:
        item = by_id[item_id]
        assert item.state in Item.PAID
        kept = written.get((item.participant_id, item.dialogue_id), item.unused_text)
        if not kept and item.plausible is False and _may_quote_a_withdrawn_turn(item, turns):
            continue
        assert kept == ("" if item.participant.withdrew_at else text)


def _may_quote_a_withdrawn_turn(item, turns):
    shown = [turn for turn in turns if turn.dialogue_id == item.dialogue_id and turn.position < item.position]
    return any(turn.author and turn.author.withdrew_at for turn in shown)


def check_reviews(study):
    decided = list(Review.objects.filter(dialogue__study=study, state="decided").order_by("pk"))
    shown = tallies.by_reviewer(study)
    assert {(user.pk, verdict): n for user in shown for verdict, n in shown[user].items()} == Counter(
        (review.reviewer_id, review.verdict) for review in decided
    )

    readings = defaultdict(list)
    for review in decided:
        if not review.final:
            readings[review.dialogue_id, review.finished_at].append(review)
    assert tallies.agreement(study).pairs == Counter(
        tuple(f"cut {review.position}" if review.verdict == "cut" else review.verdict for review in pair)
        for given in readings.values()
        for pair in combinations(given, 2)
    )
    unflagged = [{review.verdict for review in given} for given in readings.values() if not given[0].flagged]
    sample = tallies.sample(study)
    assert (sample.read, sample.faulted) == (len(unflagged), sum(each != {"accept"} for each in unflagged))

    undecided = {d: len(readings[d.pk, d.finished_at]) for d in study.dialogues.filter(state="finished")}
    assert set(queue.disputed(study)) == {d for d, read in undecided.items() if read >= d.reviews_wanted}
    assert set(queue.awaiting_second(study)) == {
        d for d, read in undecided.items() if 0 < read < d.reviews_wanted
    }
