from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from corpora.documents import SPLITS
from corpora.storage.splits import SEED, Splitter
from tests.corpora.site.conftest import dialogue, dialogues


def place(documents, earlier=None, seed=SEED):
    splitter = Splitter()
    for document in documents:
        splitter.add(document)
    assignment = splitter.place(earlier, seed)
    return assignment, {d.id: SPLITS[split] for d, split in zip(documents, assignment.splits, strict=True)}


rows = st.lists(
    st.tuples(
        st.integers(0, 15), st.sampled_from([None, "food", "work"]), st.sampled_from([None, None, *SPLITS])
    ),
    min_size=1,
    max_size=40,
)


@given(rows, st.integers(1, 40))
def test_given_splits_stand_then_nothing_moves_then_duplicates_stay_together(rows, first):
    documents = [dialogue(str(n), f"text {t}", topic=topic, split=s) for n, (t, topic, s) in enumerate(rows)]
    earlier, before = place(documents[:first])
    _, after = place(documents, earlier)
    assert all(after[d.id] == d.split for d in documents if d.split)
    assert before.items() <= after.items()
    for document in documents[first:]:
        twins = [d for d in documents if d.turns[0].text == document.turns[0].text]
        settled = {after[d.id] for d in twins if d.split or d.id in before}
        if not document.split:
            assert after[document.id] in settled if settled else len({after[d.id] for d in twins}) == 1


def test_each_topic_gets_sixty_twenty_twenty():
    documents = [dialogue(str(n), f"text {n}", topic=f"topic {n % 7}") for n in range(350)]
    _, splits = place(documents)
    counts = Counter((d.topic, splits[d.id]) for d in documents)
    assert {(split, count) for (_, split), count in counts.items()} == {
        ("train", 30),
        ("dev", 10),
        ("test", 10),
    }


def test_topics_of_one_document_do_not_all_go_to_train():
    _, splits = place([dialogue(str(n), f"text {n}", topic=str(n)) for n in range(100)])
    assert Counter(splits.values()) == {"train": 60, "dev": 20, "test": 20}


def test_a_corpus_that_grows_a_document_at_a_time_keeps_its_proportions():
    documents, earlier = dialogues(50), None
    for size in range(1, 51):
        earlier, splits = place(documents[:size], earlier)
        if size == 3:
            assert set(splits.values()) == set(SPLITS)
    assert Counter(splits.values()) == {"train": 30, "dev": 10, "test": 10}


def test_new_documents_make_up_for_what_given_splits_lack():
    given_train = [dialogue(f"g{n}", f"given {n}", split="train") for n in range(30)]
    _, splits = place(given_train + dialogues(20))
    assert Counter(splits.values()) == {"train": 30, "dev": 10, "test": 10}


def test_splits_depend_on_the_seed_and_not_on_the_order():
    documents = dialogues(50)
    assert place(documents)[1] == place(documents[::-1])[1] != place(documents, seed=2)[1]


def test_copies_that_differ_in_case_and_punctuation_are_duplicates():
    copies = [dialogue(f"c{n}", "See you later" + "!" * n if n % 2 else "see you  LATER") for n in range(10)]
    _, splits = place(dialogues(20) + copies)
    assert len({splits[copy.id] for copy in copies}) == 1


def test_a_document_keeps_its_split_through_a_correction_and_an_absence():
    documents = dialogues(30)
    first, before = place(documents)
    second, _ = place(documents[:5], first)
    _, after = place([dialogue(d.id, f"Corrected {d.id}") for d in documents], second)
    assert after == before


def test_a_line_keeps_its_split_when_its_number_shifts():
    lines = [f"line {n}" for n in range(30)]
    earlier, before = place([dialogue(str(n), line) for n, line in enumerate(lines)])
    _, after = place([dialogue(str(n), line) for n, line in enumerate(["a new first line", *lines])], earlier)
    assert all(after[str(n + 1)] == before[str(n)] for n in range(30))
