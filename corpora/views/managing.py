"""What only a corpus's owner or an admin may do."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.access import SignedInRequest, role_required
from accounts.models import Role
from accounts.sharing import sharing_page
from corpora.erasure import check_erasable, delete_corpus, erase_documents
from corpora.importing.adding import request_cleaning
from corpora.models import CorpusVersion
from corpora.tagging.chunks import choose_pipeline, request_tags
from corpora.versions import creating, pruning
from corpora.views import chosen_version, managed_corpus
from corpora.views.forms import CorpusSharingForm, ErasureForm, FactsForm
from foundation.errors import UserError


def _managed_version(request: SignedInRequest, pk: int) -> CorpusVersion:
    if version := chosen_version(request, managed_corpus(request, pk)):
        return version
    raise Http404


@role_required(Role.RESEARCHER)
def describe(request: SignedInRequest, pk: int) -> HttpResponse:
    version = _managed_version(request, pk)
    form = FactsForm(request.POST if request.method == "POST" else None, initial=version.provenance)
    if form.is_valid():
        creating.describe(version, version.facts.model_copy(update=form.cleaned_data))
        messages.success(request, "Saved.")
        return redirect(version)
    return render(request, "corpora/describe.html", {"form": form, "version": version})


@role_required(Role.RESEARCHER)
@require_POST
def clean(request: SignedInRequest, pk: int) -> HttpResponse:
    job = request_cleaning(managed_corpus(request, pk), request.POST.get("profile", ""), request.user)
    return redirect("jobs:job", job.pk)


@role_required(Role.RESEARCHER)
@require_POST
def tag(request: SignedInRequest, pk: int) -> HttpResponse:
    version = _managed_version(request, pk)
    choose_pipeline(version.corpus, request.POST.get("pipeline", version.corpus.pipeline))
    request_tags(version)
    return redirect(version)


@role_required(Role.RESEARCHER)
def share(request: SignedInRequest, pk: int) -> HttpResponse:
    corpus = managed_corpus(request, pk)
    were_shared = corpus.models_shared
    response = sharing_page(request, corpus, corpus.get_absolute_url(), form_class=CorpusSharingForm)
    if corpus.models_shared != were_shared:
        who = "anyone they are shared with" if corpus.models_shared else "only those who may read it"
        messages.success(request, f"Models that learnt from {corpus} may now be used by {who}.")
    return response


@role_required(Role.RESEARCHER)
def erase(request: SignedInRequest, pk: int) -> HttpResponse:
    corpus = managed_corpus(request, pk)
    posted = request.POST if request.method == "POST" else None
    form = ErasureForm(posted, initial={"documents": request.GET.get("id")})
    if form.is_valid():
        ids = [line.strip() for line in form.cleaned_data["documents"].splitlines() if line.strip()]
        try:
            check_erasable(corpus, ids, request.user)
        except UserError as error:
            form.add_error("documents", str(error))
        else:
            erase_documents(corpus, ids, form.cleaned_data["reason"], request.user)
            return redirect("corpora:versions", pk)
    return render(request, "corpora/erase.html", {"form": form, "corpus": corpus})


@role_required(Role.RESEARCHER)
def delete(request: SignedInRequest, pk: int) -> HttpResponse:
    corpus = managed_corpus(request, pk)
    if request.method == "POST":
        delete_corpus(corpus, request.user)
        messages.success(request, f"Deleted {corpus}.")
        return redirect("corpora:list")
    return render(request, "corpora/delete.html", {"corpus": corpus})


@role_required(Role.RESEARCHER)
def delete_version(request: SignedInRequest, pk: int, number: int) -> HttpResponse:
    versions = managed_corpus(request, pk).versions.filter(number=number)
    version = get_object_or_404(versions)
    if request.method == "POST":
        pruning.delete_version(version, request.user)
        messages.success(request, f"Deleted {version}.")
        return redirect("corpora:versions", pk)
    context = {"version": version, "in_use": not pruning.unused(versions).exists()}
    return render(request, "corpora/delete_version.html", context)
