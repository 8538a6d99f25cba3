"""The commands under `lab` and `exam`, and their options."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from minik8s.api.errors import ApiError
from minik8s.cluster.home import ClusterError, Home

lab = typer.Typer(help="Practise with graded tasks.", no_args_is_help=True, rich_markup_mode=None)
exam = typer.Typer(help="Sit a mock exam of 16 tasks in two hours.", no_args_is_help=True, rich_markup_mode=None)

UNSOLVED, FAULT = 1, 2
LabName = Annotated[str, Argument(metavar="NAME", help="A name from `lab list`, or the path of a lab's file.")]


@contextlib.contextmanager
def _faults_are_not_answers() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        known = isinstance(error, ClusterError | ApiError | OSError)
        print(f"error: {error if known else repr(error)}", file=sys.stderr)
        raise typer.Exit(FAULT) from error


@lab.command("list")
def list_(output: Annotated[Literal["text", "name"], Option("--output", "-o", help="The format.")] = "text") -> None:
    """Show the labs, and how far you are with each."""
    from minik8s.labs.practice import show_list

    show_list(Home.from_environment(), only_names=output == "name")


@lab.command()
def start(name: LabName) -> None:
    """Set up a lab on a clean cluster. Your own is set aside until `lab stop`."""
    from minik8s.labs.practice import start

    start(Home.from_environment(), name)


@lab.command()
def task() -> None:
    """Show the task again."""
    from minik8s.labs.practice import show_task

    show_task(Home.from_environment())


@lab.command()
def check() -> None:
    """Grade your work. Exits with 0 if the lab is solved, 1 if it is not, and 2 on an error."""
    with _faults_are_not_answers():
        from minik8s.labs.practice import check

        solved = check(Home.from_environment())
    raise typer.Exit(0 if solved else UNSOLVED)


@lab.command()
def hint() -> None:
    """Show one more hint."""
    from minik8s.labs.practice import hint

    hint(Home.from_environment())


@lab.command()
def solution() -> None:
    """Show a solution, and why it works."""
    from minik8s.labs.practice import show_solution

    show_solution(Home.from_environment())


@lab.command()
def solve() -> None:
    """Carry out that solution."""
    from minik8s.labs.practice import solve

    solve(Home.from_environment())


@lab.command()
def stop() -> None:
    """End the lab or the exam, and bring your own cluster back."""
    from minik8s.labs.practice import stop

    stop(Home.from_environment())


@lab.command()
def prove(
    name: LabName, only: Annotated[str, Option(metavar="TEXT", help="Only the answers with this in their name.")] = ""
) -> None:
    """For authors: play each answer in a lab's file, and see that the checks judge it rightly."""
    with _faults_are_not_answers():
        from minik8s.labs.practice import prove

        proved = prove(Home.from_environment(), name, only)
    raise typer.Exit(0 if proved else UNSOLVED)


@exam.command("start")
def start_exam(seed: Annotated[int | None, Option(help="The same number draws the same tasks.")] = None) -> None:
    """Draw the tasks, set them up and start the clock."""
    from minik8s.labs.sitting import start

    start(Home.from_environment(), seed)


@exam.command()
def status(number: Annotated[int | None, Argument(metavar="[TASK]", help="Only this task.")] = None) -> None:
    """Show the tasks and the time that is left."""
    from minik8s.labs.sitting import show_status

    show_status(Home.from_environment(), number)


@exam.command()
def finish() -> None:
    """Grade the exam, and bring your own cluster back."""
    from minik8s.labs.sitting import finish

    finish(Home.from_environment())
