"""The routes."""

import asyncio
import codecs
from collections.abc import Iterable
from typing import Any

import jinja2
import pydantic_core
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from specnet import __version__
from specnet.api.run import Run
from specnet.diagnostics import SpecnetError
from specnet.predict.predictor import Options
from specnet.predict.rows import RowError
from specnet.predict.scoring import Scorer
from specnet.serve import description, hosts

MOST_BYTES = 10_000_000
MOST_ROWS = 100_000
BODY_SECONDS = 30
_INLINE_BYTES = 20_000
"""A smaller request is answered sooner than a thread could be handed it."""

_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src "
    "'self'; img-src data:"
)


class Question(BaseModel):
    """The cells are left to the predictor, which reads them as every other route does."""

    model_config = ConfigDict(extra="forbid", strict=True)

    rows: list[dict[str, Any]] = Field(max_length=MOST_ROWS, fail_fast=True)
    threshold: float | None = Field(None, gt=0, lt=1, description="For a two-class target.")
    interval: float | None = Field(
        None, gt=0, lt=1, description="For a number target, such as 0.9."
    )
    strict: bool = Field(
        False, description="Refuse what would get a notice, such as an unseen level."
    )


def create_app(run: Run, allowed_hosts: Iterable[str] = ()) -> ASGIApp:
    scorer, plan = run.scorer, run.manifest.plan
    # The stock documentation pages load their scripts from the network.
    app = FastAPI(title=run.name, version=__version__, docs_url=None, redoc_url=None)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("specnet.serve", ""), autoescape=True
    )
    form = templates.get_template("form.html.jinja").render(
        plan=plan, example=description.example_row(plan)
    )

    async def predict(request: Request) -> Response:
        try:
            async with asyncio.timeout(BODY_SECONDS):
                body = await _body(request)
            if body is None:
                return _refusal(413, f"the body is larger than {MOST_BYTES:,} bytes", [])
            if len(body) < _INLINE_BYTES:
                return _answer(scorer, body)
            return await run_in_threadpool(_answer, scorer, body)
        except TimeoutError:
            refusal = _refusal(408, f"the body did not arrive within {BODY_SECONDS} seconds", [])
        except asyncio.CancelledError:  # Only a server that is stopping cancels a request.
            refusal = _refusal(503, "the server is stopping", [])
        refusal.headers["Connection"] = "close"
        return refusal

    # A plain route, called directly: FastAPI's own handling would take longer than the prediction.
    predict_route = Route("/predict", predict, methods=["POST"])
    app.routes.append(predict_route)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "name": run.name}

    @app.get("/", include_in_schema=False)
    async def try_one_row() -> HTMLResponse:
        return HTMLResponse(form, headers={"Content-Security-Policy": _POLICY})

    schema = app.openapi()
    schema["paths"]["/predict"] = {
        "post": description.predict_operation(scorer, Question.model_json_schema())
    }
    app.openapi = lambda: schema  # type: ignore[method-assign]
    is_allowed = hosts.host_check(allowed_hosts)

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        handler: ASGIApp = predict_route if scope.get("path") == predict_route.path else app
        headers = scope.get("headers", ())  # A lifespan event has none.
        if not all(is_allowed(value) for name, value in headers if name == b"host"):
            message = "this server does not answer to that Host; start it with --allow-host NAME"
            handler = _json(400, {"detail": message})
        await handler(scope, receive, send)

    return dispatch


async def _body(request: Request) -> bytearray | None:
    """None as soon as it is known to be too large."""
    declared, body = request.headers.get("content-length", ""), bytearray()
    if declared.isdecimal() and int(declared) > MOST_BYTES:
        return None
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                return None
    except ClientDisconnect:
        pass
    return body


def _answer(scorer: Scorer, body: bytearray) -> Response:
    try:
        question = Question.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
        options = Options(question.threshold, question.interval, question.strict)
        scorer.predictor.check(options)
        predictions, notices = scorer.rows(question.rows, options)
    except ValidationError as error:
        first = error.errors()[0]
        return _refusal(422, first["msg"], list(first["loc"]))
    except SpecnetError as error:
        [problem, *_] = error.diagnostics
        place: list[Any] = ["rows", error.row, error.column] if isinstance(error, RowError) else []
        return _refusal(422, f"{problem.message} (help: {problem.help})", place, problem.code)
    return _json(200, {"predictions": predictions, "notices": notices})


def _refusal(status: int, message: str, place: list[Any], code: str = "request") -> Response:
    """In FastAPI's usual shape, with the row and the column spelt out."""
    row, column = [*place[1:3], None, None][:2] if place[:1] == ["rows"] else (None, None)
    where = ["body", *(part for part in place if part is not None)]
    return _json(
        status,
        {"detail": [{"type": code, "loc": where, "msg": message, "row": row, "column": column}]},
    )


def _json(status: int, document: Any) -> Response:
    return Response(
        pydantic_core.to_json(document, inf_nan_mode="null"), status, media_type="application/json"
    )
