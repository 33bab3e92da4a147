"""Starting, following and stopping the week's steps, with their uploads and downloads."""

from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path

from nbcloze import limits
from nbcloze.errors import NbclozeError
from nbcloze.limits import MEGABYTE
from nbcloze.web.handlers import Handler, Refusal, in_thread
from nbcloze.web.tasks import Kind, Started, Task, Tasks
from nbcloze.web.uploads import UploadHandler
from nbcloze.web.week import FORMATS

_UPLOADS = ("download", "roster")
_CHOICES = ("undo", "force", "format", "column", "scale")
_SCALE = {"yes": ["--scale"], "no": ["--no-scale"]}


class Upload(UploadHandler):
    """Takes a download or a roster, and answers with a ticket for a step's form."""

    def set_default_headers(self) -> None:
        super().set_default_headers()
        self.set_header("Connection", "close")  # Tornado closes it unannounced after a refusal

    def limit_mb(self) -> int:
        return limits.ROSTER_MB if self.path_args[1] == "roster" else limits.DOWNLOAD_MB

    async def post(self, name: str, _: str) -> None:
        tasks = Tasks(await in_thread(self.assignment, name))
        self.finish({"ticket": await in_thread(tasks.keep_upload, self.upload)})


class _StepHandler(Handler):
    async def tasks(self, name: str) -> Tasks:
        return Tasks(await in_thread(self.assignment, name))

    def go_to_step(self, name: str, step: str, task_id: str | None = None) -> None:
        page = "copies" if step == Kind.COPIES else "assignment"
        self.go_to(f"{self.url(page, name, task=task_id)}#{step}")

    async def last(self, name: str, step: str) -> Task:
        tasks = await self.tasks(name)
        if task := await in_thread(tasks.last, _kind(step)):
            return task
        raise Refusal(HTTPStatus.NOT_FOUND, f"No {step} has been started here.")


class Step(_StepHandler):
    """A POST starts the step, and a GET tells how far it has come."""

    async def get(self, name: str, step: str) -> None:
        task = await self.last(name, step)
        progress, messages = task.progress, task.messages
        self.finish(
            {
                "running": task.is_running,
                "text": progress.text if progress else messages[-1].text if messages else "",
                "done": progress.done if progress else 0,
                "total": progress.total if progress else 0,
            }
        )

    async def post(self, name: str, step: str) -> None:
        started = await in_thread(self._start, await self.tasks(name), name, _kind(step))
        place = "publish" if started.choices["format"] == "feedback" else step
        self.go_to_step(name, place, started.id)

    def _start(self, tasks: Tasks, name: str, kind: Kind) -> Started:
        given = {key: self.get_body_argument(key, "") for key in (*_CHOICES, *_UPLOADS)}
        choices = {key: given[key] for key in _CHOICES}
        uploads = {key: tasks.upload(given[key]) for key in _UPLOADS if given[key]}
        return tasks.start(
            kind,
            _command_line(kind, name, choices, uploads, tasks.output(kind)),
            by=self.person.name,
            choices=choices,
            cwd=self.site.folder,
            uploads=list(uploads.values()),
        )


class Stop(_StepHandler):
    """Ends a step early. What it has done is kept."""

    async def post(self, name: str, step: str) -> None:
        await in_thread((await self.tasks(name)).stop, _kind(step))
        self.go_to_step(name, step)


class Download(_StepHandler):
    """A file that an export wrote."""

    async def get(self, name: str, task_id: str, file_name: str) -> None:
        task = await self.last(name, Kind.EXPORT)
        if task.started.id != task_id or file_name not in task.files:
            raise Refusal(HTTPStatus.GONE, "A later export has replaced that one. Export again.")
        self.offer_download(file_name)
        with task.files[file_name].open("rb") as file:
            while block := await in_thread(file.read, MEGABYTE):
                self.write(block)
                await self.flush()


def _kind(step: str) -> Kind:
    if step not in list(Kind):
        raise Refusal(HTTPStatus.NOT_FOUND, "There is no such page.")
    return Kind(step)


def _command_line(
    kind: Kind, name: str, choices: Mapping[str, str], uploads: Mapping[str, Path], output: Path
) -> list[str]:
    """What follows the command's name. Nothing that was typed can be taken for an option."""
    options = [f"--roster={uploads['roster']}"] if "roster" in uploads else []
    if kind is Kind.COLLECT and not choices["undo"]:
        if not (download := uploads.get("download")):
            raise NbclozeError("Choose the download first.")
        is_notebook = download.suffix.lower() == ".ipynb"  # such as one that came by mail
        return [*options, "--", name, str(download.parent if is_notebook else download)]
    if kind is Kind.COLLECT:
        options = ["--undo"]
    elif kind is Kind.EXPORT:
        options += _export_options(name, choices, output)
    else:
        options = ["--force"] if kind is Kind.GRADE and choices["force"] else []
    return [*options, "--", name]


def _export_options(name: str, choices: Mapping[str, str], output: Path) -> list[str]:
    format_ = choices["format"]
    if format_ not in (*FORMATS, "feedback"):
        raise NbclozeError(f"There is no format {format_!r}.")
    file = {"feedback": "feedback.zip", "csv": "grades.csv"}.get(format_, f"{format_}.csv")
    options = [f"--format={format_}", f"--to={output / f'{name}-{file}'}"]
    if format_ not in ("feedback", "csv"):
        options += _SCALE.get(choices["scale"], [])
        if choices["column"] and format_ != "moodle":
            options.append(f"--column={choices['column']}")
    return options


ROUTES = [
    (r"/assignment/([^/]+)/upload/([^/]+)", Upload),
    (r"/assignment/([^/]+)/step/([^/]+)", Step),
    (r"/assignment/([^/]+)/step/([^/]+)/stop", Stop),
    (r"/assignment/([^/]+)/download/([^/]+)/([^/]+)", Download),
]
