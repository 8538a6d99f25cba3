"""An expression, ready to be checked and evaluated."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from . import kubernetes, standard, strings, times
from .budget import Budget
from .checker import Checker
from .evaluator import EvaluationError, Evaluator
from .overloads import Library, Table
from .syntax import TOO_DEEP, parse
from .tokens import CompileError, tokens
from .types import Type


def library_with(more: Table) -> Library:
    return Library({**standard.FUNCTIONS, **strings.FUNCTIONS, **times.FUNCTIONS, **kubernetes.FUNCTIONS, **more})


@cache
def _usual_library() -> Library:
    return library_with({})


class Expression:
    def __init__(self, source: str, library: Library | None = None) -> None:
        """Raises CompileError for bad syntax."""
        self._tree, self._library = parse(source), library or _usual_library()
        self.names = {token.text for token in tokens(source) if token.kind == "name"}

    def check(self, variables: Mapping[str, Type]) -> Type:
        """The type of its result. Raises CompileError."""
        try:
            return Checker(self._library).check(self._tree, variables)
        except RecursionError:
            raise CompileError(0, TOO_DEEP) from None

    def evaluate(self, variables: Mapping[str, Any], budget: Budget | None = None) -> Any:
        """Raises EvaluationError or BudgetError. Several evaluations may share a budget."""
        try:
            return Evaluator(self._library, budget or Budget()).value(self._tree, variables)
        except RecursionError:
            raise EvaluationError(TOO_DEEP) from None
