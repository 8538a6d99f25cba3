"""The defaults of a custom resource cannot outgrow an object."""

import pytest

from minik8s.api.errors import ApiError
from minik8s.apiserver.custom.structural import validate_schema
from minik8s.apiserver.custom.structure import Normalizer


def test_defaults_within_defaults():
    schema = {"type": "object", "properties": {"text": {"type": "string", "default": "x" * 10_000}}}
    for _ in range(35):
        schema = {"type": "object", "properties": {"twins": {"type": "array", "default": [{}, {}], "items": schema}}}
    assert list(validate_schema(schema, "", has_status=False)) == []
    with pytest.raises(ApiError) as raised:
        Normalizer().copy({}, schema)
    assert raised.value.code == 413
