"""Each kind of check. One returns what it saw, or raises UnmetError with it."""

import shlex
from typing import Any, assert_never
from urllib.parse import urlsplit

from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import Object, dig, key_of, name_of, uid_of
from minik8s.api.resources import PODS
from minik8s.cluster.home import ClusterError

from .bench import Bench
from .expectations import UnmetError, Variables, brief, filled, holds, require, summary
from .fields import manifests_in
from .format import (
    Access,
    Admission,
    Command,
    Logs,
    NodeFile,
    Objects,
    Observation,
    OneObject,
    Output,
    Probe,
    Query,
    Request,
    permission_in,
)

REQUEST_SECONDS = "1"
_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
_UNKNOWN_HOST = 6
"""The exit code of curl."""
_MOST_NAMED = 6


def observe(bench: Bench, probe: Probe) -> str:
    match probe:
        case OneObject():
            return _one_object(bench, probe)
        case Objects():
            return _objects(bench, probe)
        case Access():
            return _access(bench, probe)
        case Admission():
            return _admission(bench, probe)
        case Request():
            return _request(bench, probe)
        case Command():
            return _command(bench, probe)
        case NodeFile():
            return _file(bench, probe)
        case Logs():
            return _logs(bench, probe)
    assert_never(probe)


def record(bench: Bench, probe: Probe) -> None:
    """Keeps what the probe's subject is like now, if the probe will compare with that."""
    if not isinstance(probe, OneObject | Objects):
        return
    if getattr(probe, "kept", False) or "before" in probe.model_dump_json():
        bench.recorded[_query(probe).model_dump_json()] = bench.find(_query(probe))


def _query(probe: OneObject | Objects) -> Query:
    return Query(**probe.model_dump(include=set(Query.model_fields)))


def _variables(bench: Bench, probe: Observation) -> dict[str, Any]:
    variables = {name: bench.get(query) for name, query in probe.others.items()}
    if isinstance(probe, OneObject | Objects):
        variables["before"] = bench.recorded.get(_query(probe).model_dump_json())
    return variables


def _one_object(bench: Bench, probe: OneObject) -> str:
    if probe.absent:
        if bench.find(_query(probe)):
            raise UnmetError(f"{probe.object} exists")
        return f"there is no {probe.object}"
    variables = {"self": (obj := bench.get(_query(probe)))} | _variables(bench, probe)
    if "deletionTimestamp" in obj["metadata"] and "deletionTimestamp" not in " ".join(probe.expect):
        raise UnmetError(f"{probe.object} is being deleted")
    if probe.kept and uid_of(obj) != dig(variables["before"], "metadata", "uid"):
        raise UnmetError(f"{probe.object} was deleted and made again")
    subject = f"{obj['kind']} {summary(obj)}"
    if probe.kept and not probe.expect:
        subject += " is the same object as at the start"
    return require(probe.expect, variables, subject, probe.show)


def _objects(bench: Bench, probe: Objects) -> str:
    variables, found = _variables(bench, probe), bench.find(_query(probe))
    chosen = [obj for obj in found if not probe.where or holds(probe.where, variables | {"self": obj})]
    subject = _counted(probe, chosen, found)
    are_as_many = bool(chosen) if probe.count is None else len(chosen) == probe.count
    if not are_as_many:
        raise UnmetError(subject)
    for obj in chosen:
        require(probe.each, variables | {"self": obj}, f"{obj['kind']} {summary(obj)}")
    return require(probe.expect, variables | {"self": chosen}, subject, probe.show)


def _counted(probe: Objects, chosen: list[Object], found: list[Object]) -> str:
    """As in `1 of 3 pods with app=web: web-0 (Running)`."""
    text = f"{len(chosen)} of {len(found)}" if probe.where and found else str(len(found))
    text += f" {probe.objects} with {probe.selector}" if probe.selector else f" {probe.objects}"
    names = [summary(obj) for obj in chosen or found]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = ["..."]
    return f"{text}: {', '.join(names)}" if names else text


def _access(bench: Bench, probe: Access) -> str:
    namespace, user, groups = probe.namespace or bench.namespace, probe.account, [*probe.groups, "system:authenticated"]
    if user.startswith("serviceaccount/"):
        user = f"system:serviceaccount:{namespace}:{user.partition('/')[2]}"
    if user.startswith("system:serviceaccount:"):
        groups += ["system:serviceaccounts", f"system:serviceaccounts:{user.split(':')[2]}"]
    for text in (*probe.can, *probe.cannot):
        wanted = permission_in(text)
        type_, _, subresource = wanted.resource.partition("/")
        if type_:
            known = bench.resource(type_) if "." not in type_ and type_ != "*" else None
            plural, _, group = str(known or type_).partition(".")
            everywhere = wanted.namespace == "*" or (known and not known.namespaced)
            attributes = {"verb": wanted.verb, "group": group, "resource": plural, "subresource": subresource}
            attributes |= {"name": wanted.name or "", "namespace": "" if everywhere else wanted.namespace or namespace}
            spec = {"resourceAttributes": attributes}
        else:
            spec = {"nonResourceAttributes": {"verb": wanted.verb, "path": wanted.resource}}
        review = bench.admin.request("POST", _REVIEWS, {"spec": {"user": user, "groups": groups, **spec}})
        if (allowed := review["status"]["allowed"]) != (text in probe.can):
            raise UnmetError(f"{probe.account} {'can' if allowed else 'cannot'} {text}")
    verdicts = [f"{word} {', '.join(texts)}" for word, texts in (("can", probe.can), ("cannot", probe.cannot)) if texts]
    return f"{probe.account} {'; '.join(verdicts)}"


def _admission(bench: Bench, probe: Admission) -> str:
    seen = ""
    for manifest in manifests_in(probe.create):
        resource, key = bench.locate_manifest(manifest, probe.namespace)
        subject = f"a trial {resource.kind}"
        try:
            created = bench.admin.request("POST", f"{resource.path(key.namespace)}?dryRun=All", manifest)
        except ApiError as error:
            if isinstance(error, UnreachableError) or error.code >= 500:
                raise
            seen = f"{subject} was refused: {error.message}"
            if probe.admitted or not all(text in error.message for text in probe.contains):
                raise UnmetError(seen) from None
        else:
            seen = require(probe.expect, {"self": created}, f"{subject} was admitted")
            if not probe.admitted:
                raise UnmetError(seen)
    return seen


def _judge(probe: Output, variables: Variables, subject: str, output: str, **more: int) -> str:
    text = output.strip()
    seen = f"{subject}: {brief(text)}" if text else f"{subject}, with no text"
    for part in (filled(part, variables) for part in probe.lacks):
        if part in output:
            line = next((line for line in text.splitlines() if part in line), part)
            raise UnmetError(f"{subject}, in one line: {brief(line)}")
    if (
        (probe.equals is not None and text != filled(probe.equals, variables))
        or any(filled(part, variables) not in output for part in probe.contains)
        or not all(holds(source, {**variables, "self": text, **more}) for source in probe.expect)
    ):
        raise UnmetError(seen)
    return seen


def _command(bench: Bench, probe: Command) -> str:
    variables, seen = _variables(bench, probe), ""
    script = filled(probe.run, variables)
    if probe.node:
        results = [(probe.node, *bench.on_node(probe.node, script))]
    else:
        results = bench.inspect(probe, ["sh", "-c", script])
    for name, code, output in results:
        subject = f"{name} answered with exit code {code}" if code else f"{name} answered"
        if probe.exit not in ("any", code) and not (probe.exit == "failure" and code):
            raise UnmetError(f"{subject}: {brief(output.strip())}")
        seen = _judge(probe, variables, subject, output, exit=code)
    return seen


def _file(bench: Bench, probe: NodeFile) -> str:
    path, subject = shlex.quote(probe.file), f"{probe.file} on {probe.node}"
    code, output = bench.on_node(probe.node, f"test -e {path}" if probe.absent else f"cat {path}")
    if bool(code) != probe.absent:
        raise UnmetError(f"there is no file {subject}" if code else f"{subject} exists")
    return f"there is no {subject}" if code else _judge(probe, _variables(bench, probe), subject, output)


def _logs(bench: Bench, probe: Logs) -> str:
    variables, seen = _variables(bench, probe), ""
    for pod in bench.pods(probe.logs, probe.namespace):
        container = probe.container or pod["spec"]["containers"][0]["name"]
        try:
            output = bench.admin.text("GET", f"{PODS.path(*key_of(pod), 'log')}?container={container}&tailLines=1000")
        except UnreachableError:
            raise
        except ApiError as error:
            raise UnmetError(error.message) from None
        seen = _judge(probe, variables, f"the log of {name_of(pod)}", output)
    return seen


def _request(bench: Bench, probe: Request) -> str:
    variables, seen = _variables(bench, probe), ""
    url = urlsplit(filled(probe.request, variables))
    headers = (word for name, value in probe.headers.items() for word in ("-H", f"{name}: {value}"))
    command = ["curl", "-sSk", "-m", REQUEST_SECONDS, "-w", "\\n%{http_code}", *headers, url.geturl()]
    if url.scheme == "tcp":
        if ":" not in url.netloc:  # nc would fail, and that would pass for a request that does not arrive
            raise ClusterError(f"{url.geturl()} needs a port")
        command = ["nc", "-zv", "-w", REQUEST_SECONDS, *url.netloc.rsplit(":", 1)]
    source = probe.source.model_copy(update={"namespace": probe.source.namespace or probe.namespace})
    for name, code, output in bench.inspect(source, command):
        subject, (body, _, status) = f"from {name}, {url.geturl()}", output.rpartition("\n")
        if code:
            seen = f"{subject} failed: {next((line for line in output.splitlines() if line.strip('0')), 'no answer')}"
            # A name that does not resolve shows nothing about whether the request would be let through.
            if probe.arrives or (code == _UNKNOWN_HOST and url.scheme != "tcp") or "bad address" in output:
                raise UnmetError(seen)
            continue
        seen = f"{subject} answered {status}".strip()
        if not probe.arrives:
            raise UnmetError(seen)
        if url.scheme != "tcp":
            is_as_wanted = int(status) == probe.status if probe.status else int(status) < 400
            if not is_as_wanted:
                raise UnmetError(f"{seen}: {brief(body.strip())}")
            if probe.equals or probe.contains or probe.lacks or probe.expect:
                seen = _judge(probe, variables, seen, body)
    return seen
