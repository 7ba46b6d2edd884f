"""What the manual of each release showed is still there.

A release's JSON file has its Python names, with their positional parameters and after a star their
keywords; its scripts; and its commands, with their options and the choices of those.
"""

import json
import re
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer

from tests.test_docs import commands


def shown(kind):
    releases = [
        json.loads(path.read_text()) for path in sorted(Path(__file__).parent.glob("*.json"))
    ]
    assert releases
    return [release[kind] for release in releases]


@pytest.mark.parametrize(
    ("name", "parameters"), [each for names in shown("python") for each in names.items()]
)
def test_a_call_still_binds(name, parameters):
    found = resolve_name(name)
    if parameters:
        positional, _, keywords = (part.split() for part in parameters.partition("*"))
        bound = signature(found).bind(*positional, **{word: word for word in keywords})
        assert {word: bound.arguments.get(word) for word in positional} == {
            w: w for w in positional
        }


@pytest.mark.parametrize("name", [name for names in shown("scripts") for name in names])
def test_a_script_is_still_in_its_place(name):
    spec = find_spec(name)
    if spec.submodule_search_locations:
        spec = find_spec(f"{name}.__main__")
    assert "main()" in Path(spec.origin).read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "options"), [each for names in shown("commands") for each in names.items()]
)
def test_a_command_keeps_its_options(words, options):
    command = commands()[tuple(words.split())]
    known = {name: each for each in command.params for name in each.opts + each.secondary_opts}
    for name, _, choices in (option.partition("=") for option in options.split()):
        assert name in known
        if choices:
            usage, _ = known[name].get_help_record(typer.Context(command))
            assert set(choices.split("|")) <= set(re.findall(r"[\w-]+", usage))
