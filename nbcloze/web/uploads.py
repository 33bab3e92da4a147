"""Taking in a file, which goes to disk as it arrives."""

from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

from tornado.http1connection import HTTP1Connection
from tornado.web import stream_request_body

from nbcloze.limits import FILE_NAME_BYTES, MEGABYTE
from nbcloze.web.handlers import Handler, Refusal


@stream_request_body
class UploadHandler(Handler):
    """A POST whose body is one file, named by `?name=`. `post` finds it at `self.upload`.

    The file is removed when the request ends. One that is too large is refused before it is read.
    """

    upload: Path
    _folder: TemporaryDirectory[str] | None = None

    def limit_mb(self) -> int:
        raise NotImplementedError

    async def prepare(self) -> None:
        await super().prepare()
        name, limit = self.get_query_argument("name"), self.limit_mb() * MEGABYTE
        size = self.request.headers.get("Content-Length", "")
        if not size.isdecimal():
            raise Refusal(HTTPStatus.LENGTH_REQUIRED, "The file's size was not given.")
        if int(size) > limit:
            message = f"{name} is larger than the limit of {self.limit_mb():,} MB."
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        if not _is_file_name(name):
            raise Refusal(HTTPStatus.BAD_REQUEST, f"{name!r} cannot be the name of a file.")
        assert isinstance(self.request.connection, HTTP1Connection)
        self.request.connection.set_max_body_size(limit)
        uploads = self.course.root / ".nbcloze" / "uploads"  # where student code cannot read
        uploads.mkdir(parents=True, exist_ok=True)
        self._folder = TemporaryDirectory(dir=uploads)
        self.upload = Path(self._folder.name, name)
        self.upload.touch()
        self._missing = int(size)

    def data_received(self, chunk: bytes) -> None:
        if self._folder:
            with self.upload.open("ab") as file:
                file.write(chunk)
            self._missing -= len(chunk)

    def on_finish(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def on_connection_close(self) -> None:
        super().on_connection_close()
        if self._folder and self._missing:  # or else `post` is at work on it
            self._folder.cleanup()


def _is_file_name(name: str) -> bool:
    is_short = len(name.encode(errors="replace")) <= FILE_NAME_BYTES
    return is_short and name not in ("", "..") and "\0" not in name and Path(name).name == name
