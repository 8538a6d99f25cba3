"""What a lab file holds. docs/writing-labs.md explains each field."""

import re
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from .fields import Expression, Expressions, Label, Listed, Manifests, Model, Reference, Template, Text, Texts, one_of
from .tools import arguments_of

Domain = Literal["troubleshooting", "architecture", "networking", "workloads", "storage"]
Level = Literal["beginner", "intermediate", "exam"]
Part = Literal["apiserver", "etcd", "scheduler", "controller-manager", "dns", "controlplane", "node01", "node02"]
Shared = Literal[Part, "default-storage-class", "default-ingress-class", "priorities", "versions", "kube-system"]


class Query(Model):
    """One object, or a list of them."""

    object: Reference | None = None
    objects: Text | None = None
    selector: str = ""
    namespace: Label | Literal["*"] | None = None

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if (self.object is None) == (self.objects is None):
            raise ValueError("give either object or objects")
        return self


class Observation(Model):
    namespace: Label | Literal["*"] | None = None
    others: dict[Annotated[str, Field(pattern=r"^[a-z][A-Za-z0-9]*$")], Query] = Field(default={}, alias="with")
    expect: Expressions = []
    show: Expression | None = None


class OneObject(Observation):
    object: Reference
    absent: bool = False
    kept: bool = False


class Objects(Observation):
    objects: Text
    selector: str = ""
    where: Expression | None = None
    count: int | None = Field(default=None, ge=0)
    each: Expressions = []


class Permission(NamedTuple):
    verb: str
    resource: str
    name: str | None
    namespace: str | None


def permission_in(text: str) -> Permission:
    if not (match := re.fullmatch(r"(\S+) (\S+)(?: named (\S+))?(?: in (\S+))?", text)):
        raise ValueError("write VERB RESOURCE[.GROUP][/SUBRESOURCE] [named NAME] [in NAMESPACE]")
    return Permission(*match.groups())


def _is_permission(text: str) -> str:
    permission_in(text)
    return text


Permissions = Annotated[list[Annotated[Text, AfterValidator(_is_permission)]], Listed]


class Access(Model):
    account: Text
    groups: Texts = []
    namespace: Label | None = None
    can: Permissions = []
    cannot: Permissions = []


class Admission(Model):
    create: Manifests
    admitted: bool = True
    namespace: Label | None = None
    expect: Expressions = []
    contains: Texts = []


class Place(Model):
    """A node, or the pods of a name, a workload or a selector. With neither, a client that only checks can see."""

    node: Label | None = None
    pod: Text | None = None
    container: Label | None = None
    namespace: Label | None = None
    labels: dict[str, str] = {}

    @model_validator(mode="after")
    def _is_one_place(self) -> Self:
        if bool(self.node) + bool(self.pod) + bool(self.labels) > 1:
            raise ValueError("give only one of node, pod and labels")
        return self


class Output(Observation):
    equals: Template | None = None
    contains: Annotated[list[Template], Listed] = []
    lacks: Annotated[list[Template], Listed] = []


class Command(Output, Place):
    run: Template
    namespace: Label | None = None
    exit: int | Literal["failure", "any"] = 0


class NodeFile(Output):
    file: Text
    node: Label
    absent: bool = False


class Logs(Output):
    logs: Text
    container: Label | None = None


class Request(Output):
    request: Annotated[Template, Field(pattern=r"^(https?|tcp)://")]
    source: Place = Field(Place(), alias="from")
    headers: dict[str, str] = {}
    arrives: bool = True
    status: int | None = None


class NodeScript(Model):
    node: Label
    run: Text
    input: Text | None = None
    save: Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_]*$")] | None = None
    may_fail: bool = False

    @model_validator(mode="after")
    def _input_is_allowed(self) -> Self:
        if self.input:
            arguments_of(self.input)
        return self


class ToolLine(Model):
    command: Text
    stdin: str = ""
    files: Label | None = None
    save: Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_]*$")] | None = None
    may_fail: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"command": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_allowed(self) -> Self:
        arguments_of(self.command, with_files=bool(self.files))
        return self


class PodScript(Model):
    pod: Text
    run: Text
    container: Label | None = None
    namespace: Label | None = None


class Apply(Model):
    apply: Manifests


class Patch(Model):
    patch: Reference
    changes: dict[str, Any] = Field(alias="with")
    namespace: Label | None = None


class Delete(Model):
    delete: Reference
    namespace: Label | None = None


_PROBES: dict[str, type[Model]] = {
    "object": OneObject,
    "objects": Objects,
    "account": Access,
    "create": Admission,
    "request": Request,
    "run": Command,
    "file": NodeFile,
    "logs": Logs,
}

if TYPE_CHECKING:
    Probe = OneObject | Objects | Access | Admission | Request | Command | NodeFile | Logs
else:
    _choices, _by_field = one_of("a check", _PROBES)
    Probe = Annotated[reduce(or_, _choices), _by_field]


class Wait(Model):
    wait: Annotated[list[Probe], Listed]


_STEPS: dict[str, type[Model]] = {
    "command": ToolLine,
    "apply": Apply,
    "patch": Patch,
    "delete": Delete,
    "node": NodeScript,
    "pod": PodScript,
    "wait": Wait,
}

if TYPE_CHECKING:
    Step = ToolLine | Apply | Patch | Delete | NodeScript | PodScript | Wait
else:
    _choices, _by_field = one_of("a step", _STEPS)
    Step = Annotated[reduce(or_, _choices), _by_field]


class Check(Model):
    name: Text
    points: int = Field(1, ge=1)
    guard: bool = False
    """It holds from the start, so it earns nothing. Breaking it costs its points."""
    probes: list[Probe] = Field(alias="all", min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_one_probe(cls, value: Any) -> Any:
        if not isinstance(value, dict) or "all" in value:
            return value
        own = {key: value[key] for key in ("name", "points", "guard") if key in value}
        return own | {"all": [{key: item for key, item in value.items() if key not in own}]}


class Solution(Model):
    why: Text
    steps: list[Step] = Field(min_length=1)


class Answer(Model):
    """One that proves the checks. Students never see it."""

    name: Text
    after_solution: bool = False
    steps: list[Step] = Field(min_length=1)


class Lab(Model):
    title: Text
    domain: Domain
    level: Level
    track: Label | None = None
    namespace: Label
    needs: list[Shared] = []
    monopolises: list[Shared] = []
    task: Text
    setup: list[Step] = []
    checks: list[Check] = Field(min_length=1)
    hints: list[Text] = Field(min_length=1)
    solution: Solution
    wrong: list[Answer] = []
    alternatives: list[Answer] = []

    @model_validator(mode="after")
    def _has_usable_checks(self) -> Self:
        if all(check.guard for check in self.checks):
            raise ValueError("checks: at least one must not be a guard")
        names = [check.name for check in self.checks]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'checks: two have the name "{repeated[0]}"')
        return self
