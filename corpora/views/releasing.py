from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from corpora.formats.writers import WRITERS
from corpora.models import CorpusVersion, Download, Release
from corpora.releases.archives import file_name, is_outdated, request_release, start_download
from corpora.releases.exports import ExportOptions
from corpora.views import version_page
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role
from turnloom_core.foundation import files
from turnloom_core.foundation.forms.refusals import refusals_on
from turnloom_core.foundation.forms.shown import Shown
from turnloom_core.foundation.web import page_of


class ReleaseForm(forms.Form):
    format = forms.ChoiceField(
        choices=[(name, f"{writer.title}. {writer.keeps}") for name, writer in WRITERS.items()],
        initial="jsonl",
        widget=forms.RadioSelect,
    )
    # Worded so that an unticked or missing box is the safe choice.
    unmasked = forms.BooleanField(required=False, label="Leave addresses and phone numbers unmasked")
    real_ids = forms.BooleanField(required=False, label="Keep authors, speakers and document ids as they are")


@role_required(Role.ADMIN)
@version_page("releases")
def releases(request: SignedInRequest, version: CorpusVersion) -> dict[str, Any] | HttpResponse:
    form = ReleaseForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        chosen = form.cleaned_data
        choice = ExportOptions(chosen["format"], not chosen["unmasked"], not chosen["real_ids"])
        with refusals_on(form):
            Shown.sent(request.POST).check(version=version.number)
            if request_release(version, choice, request.user).folder:
                messages.info(request, f"This release ({choice}) was built already. Download it here.")
            else:
                messages.success(request, f"The release ({choice}) is being built.")
            return redirect(request.get_full_path())
    downloads = Download.objects.filter(version__corpus=version.corpus).select_related(
        "user", "version__corpus"
    )
    made = version.releases.select_related("job").order_by("-pk")
    return {
        "form": form,
        "releases": [(release, is_outdated(release)) for release in made],
        "page": page_of(request, downloads.order_by("-pk")),
    }


@role_required(Role.ADMIN)
def download(request: SignedInRequest, pk: int) -> HttpResponseBase:
    release = get_object_or_404(Release, pk=pk)
    return files.download(start_download(release, request.user), file_name(release))
