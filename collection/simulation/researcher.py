"""A simulated researcher, who publishes a study on a fake platform and does what the pages would ask."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from collection.models import Study
from collection.payments.actions import bonuses, decisions, publishing, webhooks
from collection.payments.models import Kind, Method, State
from collection.payments.paying import bonus_sending, payouts
from collection.payments.platforms import connection_of, platform_of
from collection.payments.recruiting import pausing
from collection.recruiters.errors import OutcomeUnknown, Unavailable
from collection.simulation.connecting import connect, sync_now
from collection.simulation.fakes.faults import Fault
from collection.simulation.fakes.mturk import FakeMTurk
from collection.simulation.fakes.prolific import FakeProlific
from collection.simulation.fakes.server import FakePlatform
from collection.simulation.payment_audit import audit_payments
from collection.simulation.platform_driver import PlatformDriver
from collection.simulation.worker_crash import kill_worker_during_payment
from collection.studies import lifecycle
from collection.workflow import assignments, budget
from turnloom_core.foundation.errors import UserError

FAULT_RATE = 0.1
SECONDS_BETWEEN_SYNCS = 0.05
SECONDS_TO_SETTLE = 300
BONUS = Decimal("0.10")
BONUSES = len(Fault) + 3
# Simulated people make far more mistakes than real ones, and each can cost a whole reward.
SPARE_SHARE, SPARE_PLACES = Decimal("0.25"), 12
NO_WORK_REASON = (
    "Our records show no work for this submission: none of the study's items was answered. "
    "If you think that this is a mistake, please message us."
)


class Researcher:
    def __init__(self, study: Study, fake: FakePlatform, faults: bool) -> None:
        self.study, self.fake, self.faults = study, fake, faults
        self.driver = PlatformDriver(study, fake, careless=faults)
        self._bonus_cents: Counter[str] = Counter()
        self._decisions = 0

    def publish(self, site_url: str) -> None:
        study = self.study
        connect(study, self.fake.url)
        self._start_faults(self.fake.opens_places, self.fake.approves)
        _retry(lambda: publishing.check_account(study))
        spare = budget.needed(study) * SPARE_SHARE + SPARE_PLACES * study.place_cost
        lifecycle.update_study(
            study, budget=budget.needed(study) + round(spare + BONUSES * study.with_fees(BONUS), 2)
        )
        _retry(lambda: publishing.publish(study, site_url + study.join_path, study.budget, None))
        if isinstance(self.fake, FakeProlific):
            _retry(lambda: webhooks.subscribe(study, site_url + webhooks.path_for(study)))

    def _start_faults(self, *certain_at: str) -> None:
        if self.faults:
            self.fake.faults.rate = FAULT_RATE
            for operation in certain_at:
                self.fake.faults.plan(operation, *Fault)

    def supervise(self) -> None:
        """Call it every so often while people work."""
        self._sync()
        self._decisions += pausing.resume_recruiting(self.study, None)

    def _sync(self) -> None:
        if isinstance(self.fake, FakeProlific):
            self.fake.events.deliver()
        elif isinstance(self.fake, FakeMTurk):
            self.fake.do_hosted_hits()
        assignments.sweep(self.study.pk)
        sync_now(self.study)

    def settle(self) -> dict[str, Any]:
        """Close the study, pay a few bonuses, let the platform recover, and audit what it paid."""
        lifecycle.close(self.study)
        self._pay_everyone()
        self.driver.submit_late()
        self._undo_returns()
        self._give_bonuses()
        if self.faults and self._bonus_cents:
            kill_worker_during_payment(self.study.pk, self.fake)
            time.sleep(connection_of(self.study).lag.total_seconds())
            self._start_faults(self.fake.pays_bonus)
            for _ in range(BONUSES):
                self._sync()
        self._pay_everyone()
        return {
            **audit_payments(self.study, self.fake, self._bonus_cents),
            "decided_by_a_person": self._decisions,
        }

    def _undo_returns(self) -> None:
        """Prolific undoes the returns that were paid as bonuses, and later approves what awaits review."""
        if not (self.faults and isinstance(self.fake, FakeProlific)):
            return
        paid = self.study.payments.filter(kind=Kind.WORK, state=State.CONFIRMED, method=Method.BONUS)
        ids = list(paid.values_list("external_id", flat=True))
        for external_id in ids:
            self.fake.undo_return(external_id)
            self.fake.faults.injected["return undone"] += 1
        self._sync()
        for external_id in ids:
            self.fake.approve_on_site(external_id)

    def _give_bonuses(self) -> None:
        approved = self.study.payments.filter(kind=Kind.WORK, state=State.CONFIRMED, submission__isnull=False)
        for work in approved.order_by("pk")[:BONUSES]:
            with suppress(UserError):  # The budget has no room for more.
                bonuses.give_bonus(work, BONUS, "Thank you for your careful work.", "simulation", None)
                self._bonus_cents[work.person] += int(BONUS * 100)

    def _pay_everyone(self) -> None:
        self.fake.faults.recover()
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


def _retry(call: Callable[[], object]) -> None:
    for _ in range(10):
        with suppress(Unavailable, OutcomeUnknown):
            call()
            return
    call()
