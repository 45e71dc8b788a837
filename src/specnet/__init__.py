"""specnet: a table and a short spec in; a trained Keras model, a report and a predictor out.

Importing it is instant. Each name below loads its module when it is first used.
"""

TYPE_CHECKING = False  # Type checkers take this name as true, and `typing` need not load.
if TYPE_CHECKING:
    from specnet.api.comparison import compare as compare
    from specnet.api.exporting import export as export
    from specnet.api.initialising import init as init
    from specnet.api.inspection import inspect as inspect
    from specnet.api.listing import list_runs as list_runs
    from specnet.api.planning import plan as plan
    from specnet.api.run import Run as Run
    from specnet.api.run import load as load
    from specnet.api.training import train as train
    from specnet.api.validation import validate as validate
    from specnet.diagnostics import DataError as DataError
    from specnet.diagnostics import Diagnostic as Diagnostic
    from specnet.diagnostics import PluginError as PluginError
    from specnet.diagnostics import RunError as RunError
    from specnet.diagnostics import SpecError as SpecError
    from specnet.diagnostics import SpecnetError as SpecnetError
    from specnet.diagnostics import SpecnetWarning as SpecnetWarning
    from specnet.diagnostics import TrainingError as TrainingError
    from specnet.estimators import SpecnetClassifier as SpecnetClassifier
    from specnet.estimators import SpecnetRegressor as SpecnetRegressor
    from specnet.hooks import Block as Block
    from specnet.hooks import Dataset as Dataset
    from specnet.hooks import ReportContext as ReportContext
    from specnet.hooks import ReportFormat as ReportFormat
    from specnet.hooks import Writer as Writer
    from specnet.hooks import WriterContext as WriterContext
    from specnet.hooks import hookimpl as hookimpl
    from specnet.records.drift import Drift as Drift
    from specnet.records.plan import Plan as Plan
    from specnet.records.report import Report as Report
    from specnet.search.cross_validation import cross_validate as cross_validate
    from specnet.search.tuning import tune as tune
    from specnet.spec.root import Spec as Spec
    from specnet.testing import check_plugin as check_plugin

__version__ = "0.1.0"

_NAMES_BY_MODULE = {
    "api.comparison": "compare",
    "api.exporting": "export",
    "api.planning": "plan",
    "api.validation": "validate",
    "api.inspection": "inspect",
    "api.listing": "list_runs",
    "api.run": "Run load",
    "api.initialising": "init",
    "api.training": "train",
    "diagnostics": "DataError Diagnostic PluginError RunError SpecError SpecnetError "
    "SpecnetWarning TrainingError",
    "estimators": "SpecnetClassifier SpecnetRegressor",
    "hooks": "Block Dataset ReportContext ReportFormat Writer WriterContext hookimpl",
    "records.drift": "Drift",
    "records.plan": "Plan",
    "records.report": "Report",
    "search.cross_validation": "cross_validate",
    "search.tuning": "tune",
    "spec.root": "Spec",
    "testing": "check_plugin",
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}
_NEED_FULL_INSTALL = (
    "init inspect plan train cross_validate tune check_plugin SpecnetClassifier SpecnetRegressor"
)

if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'specnet' has no attribute {name!r}")
        import importlib

        if name in _NEED_FULL_INSTALL.split():
            from specnet.extras import stand_in

            if refusing := stand_in(f"`specnet.{name}`"):
                return refusing
        return getattr(importlib.import_module(f"specnet.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
