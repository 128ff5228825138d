"""A review page left open in a tab, whose buttons send what a browser would."""

from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser


class Tab:
    def __init__(self, client, path, response=None):
        self.client, self.path = client, path
        self.response = response or client.get(path)
        self.html = LexborHTMLParser(self.response.text)

    def press(self, label, turn=None, **typed):
        """Returns the next page, and leaves this one as it was. Fields and button are in `turn`, if given."""
        part = self._part(turn)
        button = next(each for each in part.css("button") if each.text().strip().startswith(label))
        form = button.parent
        while form.tag != "form":
            form = form.parent
        sent = {each.attributes["name"]: each.attributes.get("value") or "" for each in form.css("input")}
        sent |= {self._field(name).attributes["name"]: text for name, text in typed.items()}
        if "name" in button.attributes:
            sent[button.attributes["name"]] = button.attributes.get("value") or ""
        response = self.client.post(urljoin(self.path, form.attributes.get("action")), sent)
        if "Location" in response:
            return Tab(self.client, response["Location"])
        return Tab(self.client, self.path, response)

    def _part(self, turn):
        return self.html.css("li.turn")[turn - 1] if turn else self.html

    def _field(self, name):
        """`text_2` is the second turn's."""
        kind, _, turn = name.partition("_")
        return self._part(turn and int(turn)).css_first(f"input[name^={kind}]")

    def value(self, name):
        return self._field(name).attributes.get("value") or ""

    def error(self, name):
        return self.html.css_first(f"[id='{self._field(name).attributes['aria-describedby']}']").text()

    @property
    def said(self):
        return " ".join(" ".join(each.text() for each in self.html.css(".notice")).split())

    @property
    def dialogue(self):
        return self.response.context["dialogue"]
