"""A Secret as it may be shown."""

from .objects import Object, dig

HIDDEN, CHANGED = "(hidden)", "(hidden, changed)"


def without_values(secret: Object, before: Object | None = None) -> Object:
    """Keeps the keys, and marks those whose value differs from `before`.

    Annotations are hidden too, since `kubectl apply` and tools like it keep a copy of the whole object in one.
    """

    def hidden(holder: Object, earlier: Object | None, field: str) -> Object:
        old, new = dig(earlier or {}, field, default={}), holder.get(field) or {}
        marks = {key: HIDDEN if old.get(key, value) == value else CHANGED for key, value in new.items()}
        return holder | {field: marks} if marks else holder

    metadata = hidden(secret["metadata"], before and before["metadata"], "annotations")
    return hidden(secret, before, "data") | {"metadata": metadata}
