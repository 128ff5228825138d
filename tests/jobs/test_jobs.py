import re
import threading
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from tests.jobs.declaring import job
from turnloom_core.accounts.audit import record
from turnloom_core.accounts.models import AuditEntry
from turnloom_core.foundation.errors import UserError
from turnloom_core.jobs import queue
from turnloom_core.jobs.models import Job, State
from turnloom_core.jobs.registry import job_types, periodic
from turnloom_core.jobs.running import Run, run_next, run_now

pytestmark = pytest.mark.django_db


@job("test.note")
def note(run, text="x"):
    with run.finishing({"text": text}):
        record(None, "noted", text)


@job("test.killed")
def killed(run):
    with run.finishing({"url": "/corpora/"}):
        pass
    raise SystemExit


@job("test.late")
def late(run):
    with run.finishing():
        pass
    return {"url": "/corpora/"}


@job("test.urgent", priority=5)
def urgent(run):
    record(None, "noted", "urgent")


@job("test.fail")
def fail(run, refusal):
    raise UserError("No such corpus.") if refusal else OSError("secret detail")


@job("test.long")
def long(run):
    queue.cancel(run.job)
    run.progress(1, 2)
    record(None, "noted", "went on")


def notes():
    return list(AuditEntry.objects.order_by("pk").values_list("subject", flat=True))


def lapse_leases():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    queue.requeue_expired()


def test_a_command_runs_its_job_with_no_worker():
    finished = run_now(queue.enqueue(note, text="hello"))
    assert (finished.state, finished.result, notes()) == (State.DONE, {"text": "hello"}, ["hello"])


def test_a_job_that_is_done_has_its_result_even_if_its_worker_dies_at_once():
    with pytest.raises(SystemExit):
        run_now(queue.enqueue(killed))
    assert list(Job.objects.values_list("state", "result")) == [(State.DONE, {"url": "/corpora/"})]


def test_a_result_cannot_follow_the_jobs_end():
    with pytest.raises(RuntimeError, match="already ended"):
        run_now(queue.enqueue(late))


def test_cancel_says_whether_it_stopped_the_job(researcher, client_for):
    waiting, done = (queue.enqueue(note, owner=researcher) for _ in range(2))
    run_now(done)
    pages = [client_for(researcher).post(f"/jobs/{one.pk}/cancel/", follow=True) for one in (waiting, done)]
    assert "The job was cancelled." in pages[0].text
    assert "had already ended" in pages[1].text
    assert Job.objects.get(pk=done.pk).state == State.DONE


def test_a_worker_keeps_to_its_group_and_joins_anothers_only_at_the_end(run_jobs):
    for text in ["a1", "a2", "b1", "c1", "b2", "c2"]:
        queue.enqueue(note, group=text[0], text=text)
    queue.enqueue(note, text="alone")
    Job.objects.filter(arguments__text="a1").update(state=State.DONE, worker="elsewhere:1")
    run_jobs()
    assert notes() == ["b1", "b2", "c1", "c2", "alone", "a2"]


def test_higher_priority_starts_first(run_jobs):
    queue.enqueue(note)
    queue.enqueue(urgent)
    run_jobs()
    assert notes() == ["urgent", "x"]


def test_a_key_joins_the_unfinished_job():
    first = queue.enqueue(note, key="k")
    assert queue.enqueue(note, key="k") == first
    queue.claim(queue.due())
    assert queue.enqueue(note, key="k") == first


def test_again_queues_one_more_which_waits_for_the_running_one():
    queue.enqueue(note, key="k")
    running = queue.claim(queue.due())
    second = queue.enqueue(note, key="k", again=True)
    assert queue.enqueue(note, key="k", again=True) == second != running
    assert queue.claim(Job.objects.filter(pk=second.pk)) is None
    Run(running).perform(retry=True)
    assert queue.claim(queue.due()) == second


def test_a_worker_that_lost_its_lease_cannot_finish():
    queue.enqueue(note)
    stalled = queue.claim(queue.due())
    lapse_leases()
    successor = queue.claim(queue.due())
    Run(stalled).perform(retry=True)
    assert notes() == []
    Run(successor).perform(retry=True)
    assert notes() == ["x"]


def test_a_job_that_keeps_killing_its_worker_fails():
    queue.enqueue(note)
    for _ in range(queue.MAX_FAILURES):
        assert queue.claim(queue.due())
        lapse_leases()
    assert Job.objects.get().state == State.FAILED


def test_a_refusal_fails_at_once_with_its_message():
    with pytest.raises(UserError, match="No such corpus"):
        run_now(queue.enqueue(fail, refusal=True))
    assert (Job.objects.get().state, Job.objects.get().error) == (State.FAILED, "No such corpus.")


def test_other_errors_are_retried_later_then_fail():
    queue.enqueue(fail, refusal=False)
    for _ in range(queue.MAX_FAILURES):
        assert run_next("heavy")
        assert not run_next("heavy")
        Job.objects.update(run_after=timezone.now())
    assert Job.objects.get().state == State.FAILED
    assert "secret" not in Job.objects.get().error


def test_a_cancelled_job_stops_at_its_next_progress_report():
    with pytest.raises(UserError, match="cancelled"):
        run_now(queue.enqueue(long))
    assert notes() == []


def test_periodic_work_keeps_one_row_and_waits_its_turn(monkeypatch, run_jobs):
    tick = periodic(seconds=60)(lambda run: record(None, "noted", "tick"))
    for module in ("queue", "running"):
        monkeypatch.setattr(f"turnloom_core.jobs.{module}.job_types", lambda: {tick.name: tick})
    Job.objects.create(name="renamed.by.an.upgrade", key="renamed.by.an.upgrade", queue="quick")
    for _ in range(2):
        queue.start_periodic()
        run_jobs()
    assert notes() == ["tick"]
    Job.objects.update(run_after=timezone.now())
    run_jobs()
    assert (notes(), Job.objects.count()) == (["tick", "tick"], 1)


def test_workers_know_every_job_that_the_source_declares():
    root = Path(__file__).parents[2]
    sources = [
        path
        for name in ("collection", "corpora", "modeling", "turnloom_core")
        for path in (root / name).rglob("*.py")
    ]
    declared = {name for path in sources for name in re.findall(r'@job\("(.+?)"', path.read_text())}
    assert "corpora.erase" in declared and declared <= job_types().keys()


@pytest.mark.concurrency
@pytest.mark.django_db(transaction=True)
def test_racing_workers_run_each_job_once():
    for number in range(40):
        queue.enqueue(note, text=str(number))

    def work():
        while queue.due().exists():
            run_next("heavy")
        connection.close()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(map(int, notes())) == list(range(40))
    assert set(Job.objects.values_list("attempt", flat=True)) == {1}


def test_researchers_see_and_cancel_only_their_own_jobs(make_user, client_for, api_for):
    owner, other = make_user("researcher"), make_user("researcher")
    queued = queue.enqueue(note, title="Import notes", owner=owner)
    assert "Import notes" in client_for(owner).get("/jobs/").text
    assert "Import notes" not in client_for(other).get("/jobs/").text
    assert client_for(other).post(f"/jobs/{queued.pk}/cancel/").status_code == 404
    assert api_for(other).get(f"/api/v1/jobs/{queued.pk}").status_code == 404
    assert api_for(owner).post(f"/api/v1/jobs/{queued.pk}/cancel").json()["state"] == "cancelled"


def test_whoever_asks_for_a_job_that_is_already_queued_may_follow_it(make_user, client_for):
    people = [make_user("researcher") for _ in range(3)]
    (queued,) = {queue.enqueue(note, key="k", owner=person) for person in people[:2]}
    assert [client_for(one).get(f"/jobs/{queued.pk}/").status_code for one in people] == [200, 200, 404]
