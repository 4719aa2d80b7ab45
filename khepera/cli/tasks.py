from khepera.terminal import Json, as_lines, report
from sim.tasks import BUILTIN, load_task


def tasks(*, json: Json = False) -> None:
    """List the built-in tasks."""
    summaries = {name: load_task(name).summary for name in BUILTIN}
    report({"tasks": summaries}, as_lines(summaries), json)
