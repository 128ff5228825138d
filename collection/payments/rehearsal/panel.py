"""The platform's side of a rehearsal, with a simulated researcher who does what the pages would ask."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import Any

from django.db import connection

from collection.models import Study
from collection.payments.ledger import decisions, extras
from collection.payments.models import Halt, Kind, Method, Recruitment, State
from collection.payments.paying import bonus_sending, payouts
from collection.payments.platforms import connection_of, platform_of, recruitment_of
from collection.payments.recruiting import halts, publishing, webhooks
from collection.payments.rehearsal.books import audit_books
from collection.payments.rehearsal.crowd import Crowd
from collection.payments.rehearsal.doomed_worker import kill_in_mid_payment
from collection.payments.tasks import sync_now
from collection.recruiters.errors import OutcomeUnknown, Unavailable
from collection.recruiters.stand_ins.faults import Fault
from collection.recruiters.stand_ins.mturk import MTurkStandIn
from collection.recruiters.stand_ins.prolific import PROJECT, WORKSPACE, ProlificStandIn
from collection.recruiters.stand_ins.server import Seat, StandIn
from collection.studies import lifecycle
from collection.workflow import assignments, budget
from turnloom_core.foundation.errors import UserError

FAULT_RATE = 0.1
SECONDS_BETWEEN_SYNCS = 0.05
SECONDS_TO_SETTLE = 300
BONUS = Decimal("0.10")
BONUSES = len(Fault) + 3
# Simulated people slip far more often than real ones, and each slip can cost a whole reward.
SPARE_SHARE, SPARE_PLACES = Decimal("0.25"), 12
NO_WORK_REASON = (
    "Our records show no work for this submission: none of the study's items was answered. "
    "If you think that this is a mistake, please message us."
)


@contextmanager
def rehearse(study: Study, site_url: str, faults: bool) -> Iterator["Panel"]:
    """Publish a simulated draft study on a stand-in, and keep it in step while people work at `site_url`."""
    if not study.simulated:
        raise UserError("Only a simulated study can be rehearsed.")
    stand_in = MTurkStandIn() if study.recruiter == Study.Recruiter.MTURK else ProlificStandIn(study.currency)
    with stand_in, ThreadPoolExecutor(1) as thread:
        recruitment_of(study).update(
            stand_in_url=stand_in.url, options={"workspace": WORKSPACE, "project": PROJECT}
        )
        panel = Panel(study, stand_in, faults)
        try:
            panel.publish(site_url)
            panel.syncing = thread.submit(panel.keep_in_step)
            yield panel
        finally:
            panel.stop_syncing()
            Recruitment.objects.filter(study=study).update(stand_in_url="", subscribed=False)


class Panel(Crowd):
    def __init__(self, study: Study, stand_in: StandIn, faults: bool) -> None:
        super().__init__(study, stand_in, careless=faults)
        self.syncing: Future[None] | None = None
        self._stopping = threading.Event()
        self._bonus_cents: Counter[str] = Counter()
        self._decisions = 0

    def publish(self, site_url: str) -> None:
        study = self.study
        self._start_faults(self.stand_in.opens_places, self.stand_in.approves)
        _persist(lambda: publishing.check_account(study))
        spare = budget.needed(study) * SPARE_SHARE + SPARE_PLACES * study.place_cost
        lifecycle.update_study(
            study, budget=budget.needed(study) + round(spare + BONUSES * study.with_fees(BONUS), 2)
        )
        _persist(lambda: publishing.publish(study, site_url + study.join_path, study.budget, None))
        if isinstance(self.stand_in, ProlificStandIn):
            _persist(lambda: webhooks.subscribe(study, site_url + webhooks.path_for(study)))

    def _start_faults(self, *certain_at: str) -> None:
        if self.careless:
            self.stand_in.faults.rate = FAULT_RATE
            for operation in certain_at:
                self.stand_in.faults.plan(operation, *Fault)

    def keep_in_step(self) -> None:
        try:
            rest = SECONDS_BETWEEN_SYNCS
            while not self._stopping.wait(rest):
                started = time.thread_time()
                self._sync()
                self._recruit_again()
                # A sync reads every submission, so a large study's must leave time for its people.
                rest = max(SECONDS_BETWEEN_SYNCS, 4 * (time.thread_time() - started))
        finally:
            connection.close()

    def _recruit_again(self) -> None:
        study = Study.objects.select_related("recruitment").get(pk=self.study.pk)
        if study.recruitment.halt == Halt.THERE:
            halts.carry_on(study, None)
            self._decisions += 1

    def stop_syncing(self) -> None:
        self._stopping.set()
        if self.syncing:
            self.syncing.exception()

    def _sync(self) -> None:
        if isinstance(self.stand_in, ProlificStandIn):
            self.stand_in.events.deliver()
        elif isinstance(self.stand_in, MTurkStandIn):
            self.stand_in.do_hosted_hits()
        assignments.sweep(self.study.pk)
        sync_now(self.study.pk)

    def next_seat(self) -> Seat | None:
        if self.syncing and self.syncing.done():
            self.syncing.result()
        return super().next_seat()

    def settle(self) -> dict[str, Any]:
        """Close the study, pay a few bonuses, let the stand-in recover, and count its books."""
        self.stop_syncing()
        lifecycle.close(self.study)
        self._pay_everyone()
        self.submit_late()
        self._undo_returns()
        self._give_bonuses()
        if self.careless and self._bonus_cents:
            kill_in_mid_payment(self.study.pk, self.stand_in)
            time.sleep(connection_of(self.study).settles_in.total_seconds())
            self._start_faults(self.stand_in.pays_bonus)
            for _ in range(BONUSES):
                self._sync()
        self._pay_everyone()
        return {
            **audit_books(self.study, self.stand_in, self._bonus_cents),
            "decided_by_a_person": self._decisions,
        }

    def _undo_returns(self) -> None:
        """Prolific undoes the returns that were paid as bonuses, and later approves what awaits review."""
        if not (self.careless and isinstance(self.stand_in, ProlificStandIn)):
            return
        paid = self.study.payments.filter(kind=Kind.WORK, state=State.CONFIRMED, method=Method.BONUS)
        visits = list(paid.values_list("visit", flat=True))
        for visit in visits:
            self.stand_in.undo_return(visit)
            self.stand_in.faults.injected["return undone"] += 1
        self._sync()
        for visit in visits:
            self.stand_in.approve_on_site(visit)

    def _give_bonuses(self) -> None:
        approved = self.study.payments.filter(kind=Kind.WORK, state=State.CONFIRMED, submission__isnull=False)
        for work in approved.order_by("pk")[:BONUSES]:
            with suppress(UserError):  # The budget has no room for more.
                extras.give_bonus(work, BONUS, "Thank you for your careful work.", "rehearsal", None)
                self._bonus_cents[work.person] += int(BONUS * 100)

    def _pay_everyone(self) -> None:
        self.stand_in.faults.recover()
        deadline = time.monotonic() + SECONDS_TO_SETTLE
        while time.monotonic() < deadline:
            self._sync()
            self._decide()
            unfinished = self.study.assignments.filter(ended_at=None)
            if not (unfinished.exists() or payouts.unsettled(self.study).exclude(state=State.HELD).exists()):
                return
            time.sleep(SECONDS_BETWEEN_SYNCS)

    def _decide(self) -> None:
        platform = platform_of(self.study)
        for payment in self.study.payments.filter(state__in=(State.HELD, State.UNKNOWN)):
            with suppress(UserError):
                if payment.state == State.HELD and not payment.earned:
                    decisions.reject(payment, NO_WORK_REASON, None)
                    self._decisions += 1
                elif not platform.deduplicates_bonuses_for and bonus_sending.is_overdue(platform, payment):
                    decisions.send_again(payment, None)
                    self._decisions += 1


def _persist(press_the_button: Callable[[], object]) -> None:
    for _ in range(10):
        with suppress(Unavailable, OutcomeUnknown):
            press_the_button()
            return
    press_the_button()
