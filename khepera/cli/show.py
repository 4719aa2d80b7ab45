import re
from functools import partial
from pathlib import Path

from khepera.cli.kinds import Kind, best_of, kind_of, require_output, require_shipped
from khepera.cli.logged import UNKNOWN, Whereabouts, logged_controller, logged_task
from khepera.errors import KheperaError
from khepera.figures import save_figure
from khepera.files import unused_name, write_new
from khepera.khc import load_controller
from khepera.profile import load_profile
from khepera.terminal import Json, Seed, report, say


def show(
    path: str,
    /,
    *,
    output: Path | None = None,
    task: str | None = None,
    model: str | None = None,
    start: int | None = None,
    seed: Seed = 0,
    profile: Path | None = None,
    where: Whereabouts = UNKNOWN,
    json: Json = False,
) -> None:
    """Draw a controller at work, a run, a task, a world, a log or a profile.

    Args:
        path: A .khc file, builtin:TASK, a run's folder, a task's name or file, a .world file or
            PNG plan, an MCAP log or a profile.
        output: A new .png or .svg file or, for a controller or run, .gif. Default: a new PNG in
            this folder.
        task: Draw the controller in this task. Default: the one that it was evolved for.
            For a log, draw the robot's path in this task's arena.
        model: Whose builtin:TASK, or the robot to draw a task with. Default: khepera2, or the
            task's own.
        start: Draw only this start. Default: the first nine, or the first two seasons.
        seed: Chooses the noise.
        profile: The robot of a log. Default: the one that it was made with.
    """
    kind = kind_of(path)
    if kind != Kind.TASK:
        require_shipped(path, model)
    output = output or _unused_picture_name(path)
    moves = kind in (Kind.CONTROLLER, Kind.RUN)
    require_output(output, kind, (".png", ".svg", ".gif")[: 2 + moves])
    if task and not moves and kind != Kind.LOG:
        raise KheperaError(
            f"--task goes with a controller or a log, and {path} is a {kind}. Leave it out."
        )
    follows = bool(profile or where != UNKNOWN)
    if follows and kind != Kind.LOG:
        raise KheperaError("--profile, --pose and --tracker go with a log. Leave them out.")
    if moves:
        _show_controller(path, kind, output, start, seed, task, model)
    elif kind == Kind.TASK:
        from sim.drawing.pictures import draw_task
        from sim.tasks import as_task

        save_figure(draw_task(as_task(path, model), start, seed), output)
    elif kind == Kind.LOG and (task or follows):
        _show_path(Path(path), task, profile, where, output)
    elif kind == Kind.LOG:
        from hardware.logs import plots

        save_figure(plots.draw(Path(path)), output)
    else:
        from hardware.calibration import picture

        save_figure(picture.draw(load_profile(path)), output)
    report({"output": str(output)}, f"Drew {output}.", json)


def _show_path(
    path: Path, task: str | None, profile: Path | None, where: Whereabouts, output: Path
) -> None:
    from hardware.calibration.drives import path_of, require_followed
    from hardware.logs.reader import read_log
    from sim.drawing.route import draw_route

    log = read_log(path)
    loaded = logged_task(log, task, load_profile(profile) if profile else None)
    drive, track = path_of(log, loaded, where.start_in(loaded), where.tracker)
    require_followed(track, drive, loaded)
    controller = logged_controller(path, log, loaded)
    save_figure(draw_route(loaded, drive, track, controller, path.name), output)


def _show_controller(
    name: str,
    kind: Kind,
    output: Path,
    start: int | None,
    seed: int,
    task: str | None,
    model: str | None,
) -> None:
    from evolve.curves import draw_curves
    from evolve.history import read_histories
    from sim.drawing.film import film
    from sim.drawing.pictures import draw_controller
    from sim.tasks import task_for

    controller = load_controller(best_of(Path(name)) if kind == Kind.RUN else name, model)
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
    histories = read_histories(Path(name)) if kind == Kind.RUN else []
    curves = partial(draw_curves, histories=histories) if histories else None
    save_figure(draw_controller(controller, loaded, start, seed, curves), output)


def _unused_picture_name(name: str) -> Path:
    stem = re.sub(r"^builtin:", "", Path(name).resolve().stem) or "picture"
    return unused_name(Path(f"{stem}.png"))
