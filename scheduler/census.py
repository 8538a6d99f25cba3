"""How many pods of a description are on each node, at a cost that does not grow with the number of pods."""

from collections import OrderedDict
from collections.abc import Hashable, Mapping
from typing import NamedTuple, TypeVar

from minik8s.api.selectors import Selector

from .pod_info import PodInfo

K = TypeVar("K", bound=Hashable)
Label = tuple[str, str]

REMEMBERED_QUESTIONS = 512


def tally(counts: dict[K, int], key: K, change: int) -> None:
    """Changes a count. One that comes to zero is dropped."""
    if count := counts.get(key, 0) + change:
        counts[key] = count
    else:
        counts.pop(key, None)


class Question(NamedTuple):
    namespaces: frozenset[str]
    selector: Selector
    with_terminating: bool

    def counts(self, pod: PodInfo) -> bool:
        return (
            pod.namespace in self.namespaces
            and (self.with_terminating or not pod.terminating)
            and self.selector.matches(pod.labels)
        )


class Census:
    """A question is answered once by looking at the pods. From then on its answer is kept current.

    Pods are filed under each of their labels and a question under one label that it requires, so each
    meets only those that it may concern. What requires no label is filed under None, as are all pods.
    """

    def __init__(self) -> None:
        self._pods: dict[Label | None, dict[PodInfo, str]] = {}
        self._answers: dict[Label | None, dict[Question, dict[str, int]]] = {}
        self._asked: OrderedDict[Question, Label | None] = OrderedDict()

    def add(self, pod: PodInfo, node: str) -> None:
        for label in (None, *pod.labels.items()):
            self._pods.setdefault(label, {})[pod] = node
            self._update_answers(label, pod, node, 1)

    def remove(self, pod: PodInfo) -> None:
        for label in (None, *pod.labels.items()):
            self._update_answers(label, pod, self._pods[label].pop(pod), -1)
            if not self._pods[label]:
                del self._pods[label]

    def _update_answers(self, label: Label | None, pod: PodInfo, node: str, change: int) -> None:
        if label in self._answers:
            for question, answer in self._answers[label].items():
                if question.counts(pod):
                    tally(answer, node, change)

    def per_node(self, question: Question) -> Mapping[str, int]:
        """Nodes with no such pod are left out."""
        if question not in self._asked:
            self._answer(question)
        self._asked.move_to_end(question)
        return self._answers[self._asked[question]][question]

    def _answer(self, question: Question) -> None:
        if len(self._asked) >= REMEMBERED_QUESTIONS:
            oldest, label = self._asked.popitem(last=False)
            del self._answers[label][oldest]
            if not self._answers[label]:
                del self._answers[label]
        required = [
            (key, values[0])
            for key, operator, values in question.selector.requirements
            if operator == "In" and len(values) == 1
        ]
        rarest = self._asked[question] = min(required, key=lambda label: len(self._pods.get(label, ())), default=None)
        answer = self._answers.setdefault(rarest, {})[question] = {}
        for pod, node in self._pods.get(rarest, {}).items():
            if question.counts(pod):
                tally(answer, node, 1)
