"""The Common Expression Language, with the functions that Kubernetes adds to it.

An expression is parsed (`syntax`), may have its types checked (`checker`), and is evaluated (`evaluator`) within a
budget of steps. Its operators and functions are tables, in `standard`, `strings`, `times` and `kubernetes`.
"""

from .budget import Budget, BudgetError
from .evaluator import NO_OVERLOAD, EvaluationError
from .expression import Expression, library_with
from .overloads import Library
from .tokens import CompileError
from .types import DYN, Type
from .values import Optional, Unordered

__all__ = [
    "DYN",
    "NO_OVERLOAD",
    "Budget",
    "BudgetError",
    "CompileError",
    "EvaluationError",
    "Expression",
    "Library",
    "Optional",
    "Type",
    "Unordered",
    "library_with",
]
