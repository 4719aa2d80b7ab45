"""What `khepera show` does with a task or a controller."""

from pathlib import Path

from khepera.errors import KheperaError
from khepera.figures import save_figure
from khepera.files import write_new
from khepera.khc import load_controller
from khepera.terminal import say
from sim.drawing.film import film
from sim.drawing.pictures import Panel, draw_controller, draw_task
from sim.tasks import load_task, task_for


def show_task(name: str, output: Path, start: int | None, seed: int) -> None:
    save_figure(draw_task(load_task(name), start, seed), output)


def show_controller(
    name: str,
    output: Path,
    start: int | None,
    seed: int,
    task: str | None,
    beside: Panel | None = None,
) -> None:
    controller = load_controller(name)
    if output.suffix.lower() == ".gif":
        write_new(output, film(controller, task_for(controller, task), start, seed))
        return
    try:
        loaded = task_for(controller, task)
    except KheperaError as error:
        if task:
            raise
        say(f"Drawing only the network. {error}")
        loaded = None
    save_figure(draw_controller(controller, loaded, start, seed, beside), output)
