from typing import Any

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm
from django.http import HttpRequest

from turnloom_core.accounts.models import ApiToken, Invitation, Role, User
from turnloom_core.foundation.forms.shown import EditForm

ROLES = (
    "Annotators review. Researchers also run studies and train models. "
    "Admins also manage people and download corpora and reports."
)


def attempted_email(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Whom a login attempt counts against, however the address is capitalised."""
    typed = (credentials or request.POST).get("username") or ""
    return str(typed).replace("\0", "").strip().lower()[:254]


class JoinForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["name", "email"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["email"].widget.attrs.pop("autofocus", None)
        self.fields["password1"].help_text = "At least 10 characters, and not a common password."
        self.fields["password2"].help_text = ""

    def clean_email(self) -> str:
        return self.cleaned_data["email"].lower()


class ResetForm(forms.Form):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput(attrs={"autocomplete": "email"}))


class InviteForm(forms.ModelForm):
    role = forms.ChoiceField(choices=Role.choices, help_text=ROLES)

    class Meta:
        model = Invitation
        fields = ["note", "role"]


class AccessForm(EditForm, forms.Form):
    role = forms.ChoiceField(choices=Role.choices, help_text=ROLES)
    is_active = forms.BooleanField(
        label="May log in and use API tokens",
        required=False,
        help_text="Unticking this ends their sessions, API tokens and reset links for good.",
    )


class TokenForm(forms.ModelForm):
    class Meta:
        model = ApiToken
        fields = ["name", "prediction_only"]
        labels = {"name": "What it is for"}
