"""`POST /predict` in OpenAPI's terms, with the run's own columns."""

from typing import Any

from specnet.columns.registry import type_named
from specnet.predict.predictor import USUAL
from specnet.predict.scoring import Scorer
from specnet.records.plan import Plan

Schema = dict[str, Any]

_JSON_TYPES = {"f": "number", "i": "integer", "b": "boolean", "O": "string"}


def example_row(plan: Plan) -> dict[str, Any]:
    return {
        feature.name: type_named(feature.type).example(feature) for feature in plan.raw_features
    }


def predict_operation(scorer: Scorer, question: Schema) -> Schema:
    plan = scorer.plan
    row = _object(
        {
            feature.name: type_named(feature.type).json_schema(feature)
            for feature in plan.raw_features
        }
    )
    row["properties"] |= {
        name: {"description": "An id, copied to the answer."} for name in plan.ids
    }
    question["properties"]["rows"]["items"] = row
    question["description"] = "Rows to predict. Each needs every required column; null is a gap."
    answer = _object(
        {name: {"type": _JSON_TYPES[x.dtype.kind]} for name, x in scorer.no_answers(USUAL).items()}
    )
    fault = _object(
        {
            "type": {"type": "string"},
            "loc": {"type": "array"},
            "msg": {"type": "string"},
            "row": {"type": ["integer", "null"], "description": "Counted from 0."},
            "column": {"type": ["string", "null"]},
        }
    )
    refusal = _object({"detail": _list_of(fault)})
    answers = _object({"predictions": _list_of(answer), "notices": _list_of({"type": "string"})})
    return {
        "summary": "Predict",
        "operationId": "predict",
        "requestBody": {"required": True}
        | _content(question, example={"rows": [example_row(plan)]}),
        "responses": {
            "200": {"description": "A prediction for each row, in order."} | _content(answers),
            "408": {"description": "The body took too long to arrive."} | _content(refusal),
            "413": {"description": "The body is too large."} | _content(refusal),
            "422": {"description": "The request, or a row in it, cannot be used."}
            | _content(refusal),
        },
    }


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _content(schema: Schema, **more: Any) -> Schema:
    return {"content": {"application/json": {"schema": schema, **more}}}
