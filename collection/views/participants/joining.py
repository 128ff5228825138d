"""The ways in, and the way out: a study's link, a platform's link, a personal link, withdrawal."""

from contextlib import suppress
from datetime import timedelta

from django.db.models import Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from collection.models import Participant, Study
from collection.payments import visits
from collection.payments.ledger.earnings import earned_by
from collection.views.participants.pages import by_token, own_link, page, participant_view, turned_away_page
from collection.workflow import arrivals, open_link, people
from collection.workflow.arrivals import TurnedAway
from turnloom_core.accounts.models import User
from turnloom_core.foundation.errors import UserError
from turnloom_core.foundation.web import client_address

COOKIE = "participant"


@participant_view
def join(request: HttpRequest, code: str) -> HttpResponse:
    study = get_object_or_404(Study, code=code)
    try:
        if study.recruiter != Study.Recruiter.LINK:
            return _arrive_from_platform(request, study)
        if known := _remembered(request, study):
            return page(
                study, "welcome_back", participant=known, personal_page=known.get_absolute_url(limited=True)
            )
        if not study.open_link:
            raise TurnedAway("invited_only")
        if request.method == "POST":
            return _admit_newcomer(request, study)
        if refusal := arrivals.refusal(study, None):
            raise refusal
        return page(study, "welcome")
    except TurnedAway as refusal:
        return turned_away_page(study, refusal)


def _arrive_from_platform(request: HttpRequest, study: Study) -> HttpResponse:
    try:
        arrival = visits.arrive(study, request.GET)
    except UserError as error:
        status = 503 if isinstance(error, visits.TryAgain) else 422
        return page(study, "not_recognised", status, message=str(error))
    if arrival.preview:
        return page(study, "welcome", platform_preview=True)
    # Prolific confirms each person, and those it sends may share an address.
    confirmed = study.recruiter == Study.Recruiter.PROLIFIC
    if not confirmed and not study.participants.filter(platform_id=arrival.person).exists():
        open_link.count_attempt(study, client_address(request))
    assignment = arrivals.begin(
        study.pk,
        platform_id=arrival.person,
        external_id=arrival.visit or arrival.person,
        return_to=arrival.return_to,
        expected=study.is_on_a_platform,
    )
    _tie_to_account(request, assignment.participant)
    return redirect(assignment.get_absolute_url(limited=True))


def _remembered(request: HttpRequest, study: Study) -> Participant | None:
    if request.user.is_authenticated and (tied := study.participants.filter(user=request.user).first()):
        return tied
    # On a shared computer, the next person says that they are new.
    if COOKIE in request.COOKIES and "new" not in request.GET:
        with suppress(Http404):
            return by_token(Participant, request.COOKIES[COOKIE], allow_limited=True)
    return None


def _admit_newcomer(request: HttpRequest, study: Study) -> HttpResponse:
    open_link.count_attempt(study, client_address(request))
    if not open_link.code_is_right(study, code := request.POST.get("access_code", "")):
        response = page(study, "welcome", 422, wrong_code=True, typed_code=code)
        response.did_nothing = False  # type: ignore[attr-defined]  # It used a try; a second click must not.
        return response
    assignment = arrivals.begin(study.pk)
    _tie_to_account(request, assignment.participant)
    response = redirect(assignment.get_absolute_url(limited=True))
    response.set_cookie(
        COOKIE,
        assignment.participant.limited_token,
        max_age=timedelta(days=365),
        path=study.join_path,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


def _tie_to_account(request: HttpRequest, participant: Participant) -> None:
    if isinstance(request.user, User) and participant.user_id is None:
        with suppress(UserError):
            people.tie_account(participant, request.user)


@participant_view
def personal(request: HttpRequest, token: str) -> HttpResponse:
    participant = by_token(Participant, token, allow_limited=True)
    limited = token != participant.token
    study = participant.study
    # A platform pays only for what it has sent someone to do.
    may_begin = study.recruiter == Study.Recruiter.LINK
    if request.method == "POST" and may_begin:
        try:
            assignment = arrivals.begin(study.pk, participant)
        except TurnedAway as refusal:
            return turned_away_page(study, refusal, request.path)
        _tie_to_account(request, participant)
        return redirect(assignment.get_absolute_url(limited))
    unfinished = participant.unfinished_assignment()
    return page(
        study,
        "personal",
        participant=participant,
        link=own_link(request, participant, limited),
        unfinished=unfinished and unfinished.get_absolute_url(limited),
        may_begin=may_begin,
        refusal=arrivals.refusal(study, participant),
        items_done=participant.assignments.aggregate(items=Sum("items_done"))["items"],
        earned=earned_by(study, [participant])[participant.pk],
        consent=study.consent_versions.filter(number=participant.consent_version).first(),
    )


@participant_view
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    participant = by_token(Participant, token)
    if request.POST.get("confirm") == "yes":
        people.withdraw(participant)
        return redirect(request.path)
    return page(participant.study, "withdraw", participant=participant, unconfirmed=request.method == "POST")
