"""The routes in OpenAPI's terms, with the run's own columns."""

from typing import Any

from specnet.columns.registry import type_named
from specnet.diagnostics.wording import quoted
from specnet.parsing.levels import typed_labels
from specnet.predict.scoring import Scorer
from specnet.records.plan import Plan, Target

Schema = dict[str, Any]

_JSON_TYPES = {"f": "number", "i": "integer", "b": "boolean", "O": "string"}
_TEXT = {"type": "string"}
_REFUSALS = {
    "408": "The body took too long to arrive.",
    "413": "The body is too large.",
    "422": "The request, or a row in it, cannot be used.",
    "503": "The server is stopping.",
}


def paths(scorer: Scorer, question: Schema) -> Schema:
    """`question` is the request's schema, which knows nothing of the run yet."""
    plan = scorer.plan
    wrong_host = {"400": _response("The `Host` is not allowed.", _closed({"detail": _TEXT}))}
    health = _closed({"status": {"const": "ok"}, "name": _TEXT})
    answers = _closed(
        {
            "predictions": _list_of(_prediction(scorer)),
            "notices": _list_of(_TEXT) | {"description": "What training never met in the rows."},
        }
    )
    return {
        "/predict": {
            "post": {
                "summary": "Predict",
                "operationId": "predict",
                "requestBody": _request(plan, question),
                "responses": {"200": _response("A prediction for each row, in order.", answers)}
                | wrong_host
                | {status: _response(why, _refusal()) for status, why in _REFUSALS.items()},
            }
        },
        "/health": {
            "get": {
                "summary": "Health",
                "operationId": "health_health_get",
                "responses": {"200": _response("The run is loaded.", health)} | wrong_host,
            }
        },
    }


def _request(plan: Plan, question: Schema) -> Schema:
    columns = {column.name: (type_named(column.type), column) for column in plan.raw_features}
    cells = {name: kind.json_schema(column) for name, (kind, column) in columns.items()}
    example = {name: kind.example(column) for name, (kind, column) in columns.items()}
    ids = {name: {"description": "An id, copied to the answer."} for name in plan.ids}
    question["properties"]["rows"]["items"] = _object(cells, ids)
    question["description"] = "Rows to predict. Each needs every required column; null is a gap."
    content = {"schema": question, "example": {"rows": [example]}}
    return {"required": True, "content": {"application/json": content}}


def _prediction(scorer: Scorer) -> Schema:
    plan = scorer.plan
    always: Schema = {}
    optional = {name: {"description": "The row's id, if it had one."} for name in plan.ids}
    ranks = range(1, len(plan.features) + 1) if scorer.explainer.distributions else ()
    for target in plan.targets:
        always |= _label_columns(target) if target.has_classes else _number_columns(target)
        for end in () if target.has_classes else ("low", "high"):
            optional[f"{target.name}_{end}"] = _number(f"With `interval`, its {end} end.")
        for rank in ranks:
            description = f"With `reasons` of {rank} or more: a column, its value and what it adds."
            optional[f"{target.name}_reason_{rank}"] = _TEXT | {"description": description}
    return _closed(always, optional)


def _label_columns(target: Target) -> Schema:
    labels = typed_labels(target.levels)
    label = {
        "type": _JSON_TYPES[labels.dtype.kind],
        "enum": labels.tolist(),
        "description": "The predicted label.",
    }
    return {target.prediction_column: label} | {
        column: _number(f"The probability that {quoted(target.name)} is {quoted(level)}.")
        for column, level in zip(target.probability_columns, target.levels, strict=True)
    }


def _number_columns(target: Target) -> Schema:
    unit = f", in the unit {quoted(target.unit)}" if target.unit else ""
    return {target.prediction_column: _number(f"The prediction{unit}.")} | {
        column: _number(f"The {quantile:g} quantile{unit}.")
        for column, quantile in zip(target.quantile_columns, target.quantiles, strict=True)
    }


def _refusal() -> Schema:
    fault = {
        "type": _TEXT | {"description": "An error code, or `request`."},
        "loc": _list_of({"type": ["string", "integer"]}),
        "msg": _TEXT,
        "row": {"type": ["integer", "null"], "description": "Counted from 0."},
        "column": {"type": ["string", "null"]},
    }
    return _closed({"detail": _list_of(_closed(fault))})


def _number(description: str) -> Schema:
    return {"type": "number", "description": description}


def _object(required: Schema, optional: Schema | None = None) -> Schema:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def _closed(required: Schema, optional: Schema | None = None) -> Schema:
    return _object(required, optional) | {"additionalProperties": False}


def _list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _response(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
