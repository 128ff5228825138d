"""Says whose text each public link shows, and moves topic labels into a panel that counts as corpus text."""

import json
import re
from typing import Any

from django.db import migrations
from django.db.models import F

WHOLE = "the whole corpus"
CURVES = "Unknown words by vocabulary size"
# A failed model was named by its topic, then by its recipe.
NAMED = re.compile(r"^(Not measured: )?.*, (?=Base\b|Larger vocabulary|Full \d|Filtered \d|1-grams, )", re.S)


def name_publishers(apps: Any, schema_editor: Any) -> None:
    reports = apps.get_model("modeling", "Report").objects.using(schema_editor.connection.alias)
    reports.exclude(public_key="").update(published_by=F("owner"))


def number_topics(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    reports = apps.get_model("modeling", "Report").objects.using(alias)
    for report in reports.filter(design__contains='"limited-domain"'):
        design = json.loads(report.design)
        if design["experiment"] != "limited-domain":
            continue
        for step in report.steps.filter(kind="measure"):
            step.name = _unnamed(step.name)
            step.save(using=alias)
        report.error = _unnamed(report.error)
        if report.content:
            pinned = design["corpora"][0]
            same = report.versions.filter(content_hash=pinned["content_hash"])
            target = same.filter(corpus__name=pinned["name"]).first() or same.first()
            if _number_content(report.content, target.pk):
                report.quotes.add(target)
            panels = [*report.content["panels"], report.content["results"]]
            report.finding = next(panel["finding"] for panel in panels if not panel["quotes"])
        report.save(using=alias)
    jobs = apps.get_model("jobs", "Job").objects.using(alias)
    for job in jobs.filter(name="experiment.publish").exclude(error=""):
        jobs.filter(pk=job.pk).update(error=_unnamed(job.error))


def _unnamed(text: str) -> str:
    return NAMED.sub(r"\1", text)


def _number_content(content: dict[str, Any], version: int) -> bool:
    """Whether it had any label."""
    results, panels = content["results"], content["panels"]
    content["notes"] = [
        _unnamed(note) if note.startswith("Not measured: ") else note for note in content["notes"]
    ]
    curves = next((panel for panel in panels if panel["title"] == CURVES), None)
    # The curves have two columns for every topic, even one whose models all failed.
    drawn = curves["headings"][1::2] if curves else []
    topics = dict.fromkeys([*(row[0] for row in results["rows"]), *drawn])
    names = {topic: f"Topic {number}" for number, topic in enumerate(topics, start=1) if topic != WHOLE}
    if not names:
        return False
    measured = {row[0] for row in results["rows"]}
    for panel in [*panels, results]:
        _number_panel(panel, names, len(measured))
    legend = {
        "slug": f"{len(panels) + 2}-the-topics",
        "title": "The topics",
        "finding": "; ".join(f"{name} is “{topic}”" for topic, name in names.items()) + ".",
        "note": "",
        "headings": ["Topic", "Label"],
        "rows": [[name, topic] for topic, name in names.items()],
        "wide": "",
        "narrow": "",
        "quotes": version,
    }
    if curves:  # Their chart has the labels drawn in it.
        legend |= {
            "wide": curves["wide"],
            "narrow": curves["narrow"],
            "note": f"The chart: {CURVES.lower()}.",
        }
        curves |= {"wide": "", "narrow": ""}
    panels.append(legend)
    return True


def _number_panel(panel: dict[str, Any], names: dict[str, str], topic_count: int) -> None:
    """By place, since a label may be any text, such as "Base" or "1"."""
    headings = panel["headings"]
    if panel["title"] == CURVES:
        for at in range(1, len(headings), 2):
            name = names.get(headings[at], headings[at])
            headings[at : at + 2] = [name, f"{name}, with the sample"]
    elif panel["title"] in ("N-grams added", "All results"):
        column = 1 if panel["title"] == "N-grams added" else 0
        for row in panel["rows"]:
            row[column] = names.get(row[column], row[column])
    else:
        headings[1 : 1 + topic_count] = [names.get(topic, topic) for topic in headings[1 : 1 + topic_count]]
    places = ("The sample of {} adds ", " test words of {} are unknown", "%, for {}, ")
    for place in places:
        if topic := max((t for t in names if place.format(t) in panel["finding"]), key=len, default=None):
            panel["finding"] = panel["finding"].replace(place.format(topic), place.format(names[topic]))


class Migration(migrations.Migration):
    dependencies = [("modeling", "0003_published_by")]

    operations = [migrations.RunPython(name_publishers), migrations.RunPython(number_topics)]
