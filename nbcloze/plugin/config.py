"""What `nbcloze.configure` sets. Only names, so that a settings file stays quick to load."""

from typing import Any

_INERT = "nbcloze.plugin.formgrader.MakeInert"


def plug_in(config: Any) -> None:
    config.GenerateAssignment.exporter_class = "nbcloze.plugin.exporters.ReleaseExporter"
    config.Autograde.exporter_class = "nbcloze.plugin.exporters.AutogradeExporter"
    config.GenerateFeedback.exporter_class = "nbcloze.plugin.exporters.FeedbackExporter"
    if isinstance(listed := config.HTMLExporter.get("preprocessors", []), list):
        config.HTMLExporter.preprocessors = [*listed, _INERT]
    else:
        listed.append(_INERT)  # the course has appended to it too
