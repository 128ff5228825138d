from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from corpora.importing import uploads
from corpora.importing.adding import ImportRequest, profile_for, target_of
from corpora.models import Upload
from corpora.views.forms import COLUMN_FIELDS, ReadingForm, UploadForm
from turnloom_core.accounts.access import SignedInRequest, role_required
from turnloom_core.accounts.models import Role
from turnloom_core.foundation.forms.refusals import refusals_on


@role_required(Role.RESEARCHER)
def upload(request: SignedInRequest) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    form = UploadForm(posted, request.FILES or None, initial={"name": request.GET.get("name")})
    if form.is_valid():
        files = form.cleaned_data.pop("files")
        choices = ImportRequest(**form.cleaned_data)
        with refusals_on(form, "name"):
            target_of(choices, request.user)
        if not form.errors:
            with refusals_on(form, "files"):
                received = uploads.receive(files, choices, request.user)
                uploads.request_preview(received, choices)
                messages.success(request, "Received. Nothing is imported until you press Import.")
                return redirect("corpora:preview", received.pk)
    return render(request, "corpora/upload.html", {"form": form})


@role_required(Role.RESEARCHER)
def preview(request: SignedInRequest, pk: int) -> HttpResponse:
    return _preview_page(request, pk, importing=False)


@role_required(Role.RESEARCHER)
@require_POST
def commit(request: SignedInRequest, pk: int) -> HttpResponse:
    return _preview_page(request, pk, importing=True)


def _preview_page(request: SignedInRequest, pk: int, *, importing: bool) -> HttpResponse:
    """Preview and Import send the same form, so Import uses choices that were never previewed."""
    if (waiting := _own_upload(request, pk)) is None:
        return redirect("corpora:list")
    if waiting.committed and waiting.job and not waiting.job.is_finished:
        messages.info(request, "These files are being imported already.")
        return redirect("jobs:job", waiting.job.pk)
    choices = ImportRequest(**waiting.request)
    target = target_of(choices, request.user)
    chosen_columns = [waiting.request[name] for name in COLUMN_FIELDS if waiting.request.get(name)]
    sent_columns = [request.POST[name] for name in COLUMN_FIELDS if request.POST.get(name)]
    form = ReadingForm(
        request.POST if request.method == "POST" else None,
        initial=waiting.request | {"clean": profile_for(choices, target)},
        # Without a preview the columns are unknown, so accept those sent. Reading the files checks them.
        columns=(waiting.preview or {}).get(
            "columns", [] if waiting.filtered else chosen_columns + sent_columns
        ),
        adding=target.pk is not None,
    )
    as_previewed = importing and not form.fields.keys() & request.POST.keys()
    if as_previewed or form.is_valid():
        with refusals_on(form):
            chosen = choices if as_previewed else choices.model_copy(update=form.cleaned_data)
            if importing:
                job = uploads.commit(waiting, chosen)
                messages.success(request, f"Queued the import into {target}.")
                return redirect("jobs:job", job.pk)
            uploads.request_preview(waiting, chosen)
            messages.success(request, "Your choices are kept, and the preview follows them.")
            return redirect("corpora:preview", pk)
    elif waiting.job is None:  # An erasure took its preview away.
        uploads.request_preview(waiting, choices)
    context = {
        "upload": waiting,
        "job": waiting.job,
        "preview": waiting.preview,
        "target": target,
        "form": form,
    }
    return render(request, "corpora/preview.html", context)


@role_required(Role.RESEARCHER)
@require_POST
def discard(request: SignedInRequest, pk: int) -> HttpResponse:
    if waiting := _own_upload(request, pk):
        uploads.discard(waiting)
        messages.success(request, f"Discarded the files for {waiting.request['name']}.")
    return redirect("corpora:list")


def _own_upload(request: SignedInRequest, pk: int) -> Upload | None:
    """None, with a message, if a form was sent from a page whose upload has gone since."""
    if request.method == "POST" and not Upload.objects.filter(pk=pk).exists():
        messages.error(request, "Nothing was done: those files have been imported or discarded already.")
        return None
    return get_object_or_404(Upload, owner=request.user, pk=pk)
