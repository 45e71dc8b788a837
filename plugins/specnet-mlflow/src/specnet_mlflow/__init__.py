"""The report format `mlflow`: logs a run's settings, curves, scores and files."""

from pydantic import BaseModel, Field

import specnet


class Options(BaseModel):
    experiment: str | None = Field(None, description="Else the spec's name.")
    tracking_uri: str | None = Field(None, description="Else MLflow's own default.")


def write(context: specnet.ReportContext) -> str:
    from specnet_mlflow.logging import log_run

    options = context.options
    experiment = options.experiment or context.report.name
    return log_run(context.report, context.folder, experiment, options.tracking_uri)


@specnet.hookimpl
def specnet_report_formats() -> list[specnet.ReportFormat]:
    description = "Logs the settings, curves, scores and files to MLflow."
    return [
        specnet.ReportFormat(name="mlflow", description=description, write=write, options=Options)
    ]
