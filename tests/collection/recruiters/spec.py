"""Checks the traffic between our client and the fake against Prolific's OpenAPI file."""

import functools
import json
import os
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

JSON = "application/json"


@functools.cache
def load_spec():
    if not os.environ.get("TURNLOOM_PROLIFIC_SPEC"):
        pytest.skip("set TURNLOOM_PROLIFIC_SPEC to a copy of https://docs.prolific.com/openapi.yaml")
    text = Path(os.environ["TURNLOOM_PROLIFIC_SPEC"]).read_text(encoding="utf-8")
    # Its alternatives overlap (an integer is also a number), so that no age could match exactly one.
    return yaml.load(text.replace("oneOf:", "anyOf:"), yaml.CSafeLoader)


def operation_for(request):
    """A literal path wins over a template, as in OpenAPI."""
    paths = load_spec()["paths"]
    for template in sorted(paths, key=lambda path: path.count("{")):
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), request.url.path):
            return paths[template].get(request.method.lower())
    return None


def schema_problems(value, schema):
    validator = Draft202012Validator({**schema, "components": load_spec()["components"]})
    return [error.message for error in validator.iter_errors(value)]


def request_problems(request):
    operation = operation_for(request)
    if operation is None:
        return ["no such operation"]
    return _query_problems(request, operation) + _body_problems(request, operation)


def _query_problems(request, operation):
    declared = {each["name"]: each for each in operation.get("parameters", []) if each["in"] == "query"}
    problems = [
        f"{name} is missing"
        for name, each in declared.items()
        if each.get("required") and name not in request.url.params
    ]
    # `limit` and `offset` come from the service's own links to a next page, which the file leaves out.
    for name in request.url.params.keys() - {"limit", "offset"}:
        if name not in declared:
            return [f"{name} is not a parameter"]
        schema, value = declared[name]["schema"], request.url.params[name]
        is_literal = schema.get("type") in ("integer", "boolean")
        problems += schema_problems(json.loads(value) if is_literal else value, schema)
    return problems


def _body_problems(request, operation):
    if "requestBody" not in operation:
        return ["takes no body"] if request.content else []
    schema, body = operation["requestBody"]["content"][JSON]["schema"], json.loads(request.content)
    resolved = (
        load_spec()["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        if "$ref" in schema
        else schema
    )
    # The file allows unknown fields, but a misspelt one would be silently ignored.
    unknown = [f"{name} is not a field" for name in body.keys() - resolved["properties"].keys()]
    return unknown + schema_problems(body, schema)


def response_problems(request, response):
    responses = operation_for(request)["responses"]
    documented = responses.get("400" if response.status_code >= 400 else str(response.status_code))
    if documented is None:
        return [f"status {response.status_code} is not documented"]
    return (
        schema_problems(json.loads(response.content), documented["content"][JSON]["schema"])
        if response.content
        else []
    )
