"""Users and their permissions, for tests."""

import ssl

import httpx

from minik8s.api.resources import CLUSTER_ROLES, ROLE_BINDINGS, ROLES, Resource
from tests.harness.api import Api
from tests.harness.differential import same
from tests.harness.waiting import PATIENCE, eventually

RBAC = CLUSTER_ROLES.group


def review(kind):
    group = "authentication.k8s.io" if kind in ("TokenReview", "SelfSubjectReview") else "authorization.k8s.io"
    return Resource(group, "v1", f"{kind.lower()}s", kind, namespaced=kind.startswith("Local"))


def rule(verbs, resources, group="", names=None):
    named = {"resourceNames": names.split()} if names else {}
    return {"verbs": verbs.split(), "apiGroups": [group], "resources": resources.split(), **named}


def binding(name, role, *subjects, role_kind="Role"):
    """A subject that is only a name is a user."""
    subjects = [{"kind": "User", "name": subject} if isinstance(subject, str) else subject for subject in subjects]
    return {"metadata": {"name": name}, "roleRef": {"kind": role_kind, "name": role}, "subjects": subjects}


def grant(api, user, *rules, name=None):
    api.create(ROLES, {"metadata": {"name": name or user}, "rules": list(rules)})
    api.create(ROLE_BINDINGS, binding(name or user, name or user, user))


class _WithHeaders:
    def __init__(self, http, headers):
        self._http, self._headers = http, headers

    def request(self, method, path, headers=None, **options):
        return self._http.request(method, path, headers=[*self._headers, *(headers or {}).items()], **options)

    def __getattr__(self, method):
        return lambda path, **options: self.request(method.upper(), path, **options)


def acting_as(api, user, *groups, **headers):
    """The same client, impersonating. `uid="1"` becomes the header Impersonate-Uid."""
    pairs = [("user", user), *(("group", group) for group in groups), *headers.items()]
    return Api(_WithHeaders(api.http, [(f"impersonate-{k.replace('_', '-')}", v) for k, v in pairs]), api.namespace)


def stranger(stack):
    """An HTTP client that trusts the cluster, and has no credentials."""
    tls = ssl.create_default_context(cafile=stack.folder / "ca.crt")
    return httpx.Client(base_url=stack.server, verify=tls, timeout=PATIENCE, trust_env=False)


def without(send, part, field):
    """The same `send`, with one field left out of a successful answer."""

    def stripped(api):
        if (response := send(api)).is_error:
            return response
        body, warnings = response.json(), [("warning", text) for text in response.headers.get_list("warning")]
        body[part].pop(field, None)
        return httpx.Response(response.status_code, json=body, headers=warnings)

    return stripped


def unmanaged(send):
    return without(send, "metadata", "managedFields")


def agree(pair, send, code):
    """Both servers answer with this code and the same words, once the real one's caches have caught up."""

    def check():
        response = send(pair[1])
        assert response.status_code == code, response.text
        same(pair, send, messages=True)
        return True

    eventually(check, timeout=PATIENCE / 4)
