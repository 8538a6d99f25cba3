"""Controllers keep some of their numbers in annotations, where anyone can spoil them."""

from minik8s.api.objects import Object, annotations_of


def number_in(obj: Object, annotation: str) -> int | None:
    text = annotations_of(obj).get(annotation, "")
    return int(text) if text.isdecimal() and len(text) < 19 else None
