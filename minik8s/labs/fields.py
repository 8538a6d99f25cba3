"""The kinds of value in a lab file. Each is checked as it is read, so that a mistake names its field."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Discriminator, StringConstraints, Tag

from minik8s.api.cel import DYN
from minik8s.api.objects import Object

from .expectations import PLACEHOLDER, expression


class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """YAML lets the second of two equal keys win, which would drop an expectation without a word."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# To kubectl a date is text, and JSON has no other place for it.
Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_yaml_str)


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def one_of(what: str, models: Mapping[str, type[Model]]) -> tuple[list[Any], Discriminator]:
    """Alternatives that are told apart by a field: the first of these that is present."""

    def tag(value: Any) -> str | None:
        keys = value if isinstance(value, dict) else ["command"] if isinstance(value, str) else []
        return next((f"<{key}>" for key in models if key in keys), None)

    message = f"{what} needs one of these fields: {', '.join(models)}"
    choices = [Annotated[model, Tag(f"<{key}>")] for key, model in models.items()]
    return choices, Discriminator(tag, custom_error_type="kind", custom_error_message=message)


def _compiles(source: str) -> str:
    compiled = expression(source)
    compiled.check(dict.fromkeys(compiled.names, DYN))
    return source


def _placeholders_compile(text: str) -> str:
    for source in PLACEHOLDER.findall(text):
        _compiles(source)
    return text


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def manifests_in(text: str) -> list[Object]:
    try:
        documents = [document for document in yaml.load_all(text, Loader) if document is not None]
    except yaml.YAMLError as error:
        raise ValueError(f"the manifest is not YAML: {error}") from None
    for document in documents:
        match document:
            case {"apiVersion": str(), "kind": str(), "metadata": {"name": str()}}:
                continue
        raise ValueError("each manifest needs apiVersion, kind and metadata.name")
    return documents


def _has_manifests(text: str) -> str:
    if not manifests_in(text):
        raise ValueError("there is no manifest in it")
    return text


def _names_object(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+/[^/\s]+", text):
        raise ValueError("write TYPE/NAME, as in deployment/web")
    return text


Listed = BeforeValidator(_as_list)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], Listed]
Label = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$")]
Expression = Annotated[Text, AfterValidator(_compiles)]
Expressions = Annotated[list[Expression], Listed]
Template = Annotated[Text, AfterValidator(_placeholders_compile)]
Manifests = Annotated[Text, AfterValidator(_has_manifests)]
Reference = Annotated[Text, AfterValidator(_names_object)]
