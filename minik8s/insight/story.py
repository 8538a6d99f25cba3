"""The story of an object and of all that it owns, or once owned."""

from collections.abc import Iterator
from typing import NamedTuple

from minik8s.api.objects import Key, Object, key_of, namespace_of, owners_of, uid_of
from minik8s.api.resources import EVENTS, NAMESPACES

from .history import Change, Page, read_page
from .narration import narrate
from .reader import Reader, Target


class Line(NamedTuple):
    change: Change
    words: str | None
    """None for bookkeeping."""


class Cut(NamedTuple):
    """History has nothing of what came before this point. Without a time, nothing has happened since."""

    time: float | None


class Family:
    """Who descends from a root. It knows the root by name, so one story holds each object that has had that name."""

    def __init__(self, reader: Reader, root: Target) -> None:
        self._reader, self._root = reader, root
        self._owners: dict[str, list[Object]] = {}
        self._members: set[str] = set()

    def learn(self, change: Change) -> None:
        """History knows the owners of objects that the cluster no longer has."""
        known = self._owners.setdefault(uid_of(change.new), [])
        known += (owner for obj in (change.old, change.new) if obj for owner in owners_of(obj) if owner not in known)

    def has(self, change: Change) -> bool:
        obj, (resource, key) = change.new, self._root
        if (change.resource, key_of(obj)) == (str(resource), key):
            return True
        if resource == NAMESPACES and namespace_of(obj) == key.name:
            return True
        if change.resource == str(EVENTS):
            about = obj["involvedObject"]
            is_about_root = (about.get("kind"), about.get("name")) == (resource.kind, key.name)
            return is_about_root or about.get("uid") in self._members
        owners = [*owners_of(obj), *owners_of(change.old or obj)]
        if is_member := self._lead_to_root(owners, namespace_of(obj)):
            self._members.add(uid_of(obj))
        return is_member

    def _lead_to_root(self, owners: list[Object], namespace: str) -> bool:
        (resource, key), waiting = self._root, list(owners)
        seen: set[str] = set()  # owners may form a ring
        while waiting:
            reference = waiting.pop()
            group = reference["apiVersion"].rpartition("/")[0]
            if (group, reference["kind"], reference["name"]) == (resource.group, resource.kind, key.name):
                return True
            if reference["uid"] not in seen:
                seen.add(reference["uid"])
                waiting += self._owners_of(reference, namespace)
        return False

    def _owners_of(self, reference: Object, namespace: str) -> list[Object]:
        if (uid := reference["uid"]) not in self._owners:  # it has not changed since history was compacted
            its_type = self._reader.owner_type(reference)
            live = self._reader.find(its_type, Key(namespace, reference["name"])) if its_type else None
            self._owners[uid] = owners_of(live) if live and uid_of(live) == uid else []
        return self._owners[uid]


class Story:
    """Of one object or, without one, of a namespace or the whole cluster."""

    def __init__(self, reader: Reader, root: Target | None, namespace: str = "", after: int = 0) -> None:
        self._reader, self._root, self._revision = reader, root, after
        self._namespace = root.key.namespace if root else namespace
        self._family = Family(reader, root) if root else None

    def read(self, wait: float = 0) -> Iterator[Line | Cut]:
        """What has happened since the last call, for which it waits up to `wait` seconds."""
        is_first, pages = self._revision == 0, [read_page(self._reader, self._revision, self._namespace, wait)]
        while pages[-1].more:
            pages.append(read_page(self._reader, pages[-1].revision, self._namespace))
        self._revision = pages[-1].revision
        if self._family:
            for page in pages:
                for change in page.changes:
                    self._family.learn(change)
        for page in pages:
            ours = [change for change in page.changes if self._family is None or self._family.has(change)]
            if page.is_cut and not (is_first and page is pages[0] and self._begins_in(pages)):
                yield Cut(page.changes[0].time if page.changes else None)
            yield from (Line(change, narrate(change)) for change in ours)

    def _begins_in(self, pages: list[Page]) -> bool:
        """Whether the root was made after the cut, which then took nothing from its story."""
        root = self._root and (str(self._root.resource), self._root.key)
        own = (change for page in pages for change in page.changes if (change.resource, key_of(change.new)) == root)
        return next((change.type == "ADDED" for change in own), False)
