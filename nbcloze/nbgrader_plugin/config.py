"""What `nbcloze.configure` sets. Mostly names, so that a settings file stays quick to load."""

from pathlib import Path
from typing import Any

from traitlets.config import Application

_INERT = "nbcloze.nbgrader_plugin.formgrader.MakeInert"


def plug_in(config: Any) -> None:
    config.GenerateAssignment.exporter_class = "nbcloze.nbgrader_plugin.exporters.ReleaseExporter"
    config.Autograde.exporter_class = "nbcloze.nbgrader_plugin.exporters.AutogradeExporter"
    config.GenerateFeedback.exporter_class = "nbcloze.nbgrader_plugin.exporters.FeedbackExporter"
    config.Validator.Execute.kernel_manager_class = (
        "nbcloze.nbgrader_plugin.validate.GuardedKernelManager"
    )
    config.GuardedKernelManager.started_in = str(Path.cwd())
    if isinstance(listed := config.HTMLExporter.get("preprocessors", []), list):
        config.HTMLExporter.preprocessors = [*listed, _INERT]
    else:
        listed.append(_INERT)  # the course has appended to it too
    running = Application.instance() if Application.initialized() else None
    if server := getattr(running, "web_app", None):  # Jupyter is reading the settings
        from nbcloze.nbgrader_plugin.routes import add_routes

        add_routes(server)
