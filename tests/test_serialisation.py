"""Schemas keep document keys independent of attribute names."""

import json
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, make_dataclass
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.compatibility.fixtures import FIXTURE_DIRECTORY
from tongue_station.serialisation import Schema, deserialise, serialise


@Schema("old_name", "counts", renamed={"old_name": "new_name"}).register
@dataclass(frozen=True)
class Child:
    """Its attribute order and one attribute name differ from its schema's."""

    counts: Mapping[str, float]
    new_name: str = ""


@Schema("children", "timestamp", version=2).register
@dataclass(frozen=True)
class Parent:
    """A versioned document with nested documents."""

    children: tuple[Child, ...]
    timestamp: datetime | None = None


def test_schema_determines_keys_and_their_order():
    assert json.dumps(serialise(Parent((Child({"w": 1}, "a"),)))) == (
        '{"format": 2, "children": [{"old_name": "a", "counts": {"w": 1}}], "timestamp": null}'
    )


@given(st.text(), st.dictionaries(st.text(), st.integers() | st.floats(allow_nan=False)))
def test_round_trip_preserves_values_and_number_types(name, counts):
    parent = Parent((Child(counts, name),), datetime(2026, 3, 5, tzinfo=UTC))
    restored = deserialise(Parent, json.loads(json.dumps(serialise(parent))))
    assert restored == parent
    assert json.dumps(restored.children[0].counts) == json.dumps(counts)


@pytest.mark.parametrize("field_names", [["a", "b", "added"], ["a", "renamed"], ["a"]])
def test_class_that_differs_from_its_schema_is_rejected(field_names):
    cls = make_dataclass("Changed", field_names)
    with pytest.raises(TypeError, match="schema differ"):
        Schema("a", "b").register(cls)
    with pytest.raises(TypeError, match="schema differ"):
        Schema("a", "b").to_dict(cls(*field_names))


def test_nested_class_without_a_schema_is_rejected():
    cls = make_dataclass("Unregistered", ["a"])
    with pytest.raises(NotImplementedError, match="Unregistered"):
        serialise(Parent((cls(1),)))
    with pytest.raises(NotImplementedError, match="Unregistered"):
        deserialise(cls, {"a": 1})


@pytest.mark.parametrize(
    ("cls", "document", "message"),
    [
        (Child, {"counts": {}, "new_name": "a"}, "unknown keys"),
        (Parent, {"format": 2, "children": []}, "missing keys"),
        (Parent, {"format": 3, "children": [], "timestamp": None}, "format is 3"),
    ],
)
def test_malformed_document_is_rejected(cls, document, message):
    with pytest.raises(ValueError, match=message):
        deserialise(cls, document)


def test_analysis_and_command_output_do_not_require_cattrs():
    script = (
        "import sys; sys.modules['cattrs'] = None\n"
        "from tongue_station.cli.main import main\n"
        "sys.exit(main(['analyse', sys.argv[1], '--srgb', '--json']))"
    )
    photo_path = FIXTURE_DIRECTORY / "tongue.png"
    output = subprocess.check_output([sys.executable, "-c", script, photo_path])
    assert json.loads(output)["status"] == "ok"
