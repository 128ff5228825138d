"""A study run over the REST API."""

from decimal import Decimal

import pytest
from django.utils import timezone

from collection.models import Study
from collection.payments.models import Recruitment
from tests.collection.crowd import Visitor, fill, open_study
from turnloom_core.accounts.models import Role
from turnloom_core.jobs.models import Job
from turnloom_core.jobs.running import run_now


@pytest.fixture
def call(api_for, researcher):
    client = api_for(researcher)

    def send(method, path, body=None, status=200):
        response = getattr(client, method)(f"/api/v1{path}", body, content_type="application/json")
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    return send


def test_a_study_goes_from_draft_to_corpus_version(call, annotator):
    definition = {"name": "By API", "target": 1, "turns": 2, "reward": "0.50", "check_percent": 0}
    made = call("post", "/studies", definition | {"beginnings": [{"turns": ["Tea?"]}]}, 201)
    path, study = f"/studies/{made['id']}", Study.objects.get()
    assert (made["status"], made["link"]) == ("draft", f"http://testserver{study.join_path}")
    assert call("post", f"{path}/beginnings", {"beginnings": [{"turns": ["Tea"]}]}) == {"added": 0}
    assert call("put", f"{path}/reviewers", {"emails": [annotator.email.upper()]})["emails"] == [
        annotator.email
    ]
    assert call("patch", path, {"target": 2, "budget": None})["budget"] > made["budget"]
    assert call("get", f"{path}/forecast")["fewest_people"] == 3
    assert call("post", f"{path}/launch")["status"] == "open"

    (invited,) = call("post", f"{path}/participants", {"labels": ["Pat"]})
    assert Visitor(invited["link"]).post().post(action="consent").turns == ["Tea?"]
    assert call("post", f"{path}/participants/{invited['id']}/block")["blocked_at"]
    assert call("post", f"{path}/participants/{invited['id']}/unblock")["blocked_at"] is None
    fill(study, accept=True)
    assert call("get", f"{path}/progress")["funnel"][1] == {"turn": 2, "kept": 2, "lost": 0}
    listed = call("get", f"{path}/dialogues", {"state": "accepted", "limit": 1})
    assert (listed["count"], listed["items"][0]["turns"][0]) == (
        2,
        {"speaker": "A", "text": "Tea?", "author": None},
    )
    assert call("get", f"{path}/participants")["count"] == study.participants.count()

    job = run_now(Job.objects.get(pk=call("post", f"{path}/versions", status=202)["id"]))
    assert (job.result["corpus"], job.result["version"]) == ("By API", 1)
    assert call("post", f"{path}/close")["corpus"] == "By API"

    twin = call("post", "/studies", call("get", f"{path}/definition"), 201)
    assert call("get", "/studies")["count"] == 2
    call("delete", f"/studies/{twin['id']}", status=204)


@pytest.mark.parametrize(
    "change",
    [
        {"turns": 3},
        {"target": 0},
        {"target": 10**30},
        {"budget": "1e400"},
        {"budget": "NaN"},
        {"name": ""},
        {"state": "open"},
        {"scenarios": ["x" * 501]},
        {"check_items": [{"plausible": True, "turns": []}]},
    ],
)
def test_a_faulty_change_is_refused_whole(call, researcher, change):
    study = open_study(researcher)
    before = Study.objects.values().get()
    call("patch", f"/studies/{study.pk}", {"min_words": 2} | change, 422)
    assert Study.objects.values().get() == before


def test_another_researchers_study_is_not_found(call, make_user):
    study = open_study(make_user(Role.RESEARCHER))
    assert call("get", "/studies")["items"] == []
    call("get", f"/studies/{study.pk}/participants", status=404)
    call("post", f"/studies/{study.pk}/close", status=404)


def test_changed_settings_reach_the_platform_as_they_do_from_the_page(call, researcher):
    study = open_study(researcher, recruiter="prolific", reward=Decimal(1))
    Recruitment.objects.update_or_create(study=study, defaults={"published_at": timezone.now()})
    call("patch", f"/studies/{study.pk}", {"target": 5})
    assert Job.objects.get().arguments == {"study_id": study.pk}
