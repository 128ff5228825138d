import html
import re

from django.test import Client

NEW_PASSWORD = "quite another one"
TYPED_TWICE = {"new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}


def hidden_fields(page, button):
    """Those of the form that has this button, as a browser would send them."""
    (form,) = (form for form in re.findall(r"<form.*?</form>", page.text, re.S) if f">{button}<" in form)
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)
    return {name: html.unescape(value) for name, value in found}


def link_works(link):
    return ">Set password<" in Client().get(link, follow=True).text


def token_works(secret):
    return Client().get("/api/v1/jobs/1", headers={"Authorization": f"Bearer {secret}"}).status_code != 401


def is_logged_in(client):
    return client.get("/account/").status_code == 200
