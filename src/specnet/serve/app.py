"""The routes."""

import asyncio
import codecs
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

import pydantic_core
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from specnet import __version__
from specnet.api.run import Run
from specnet.diagnostics import SpecnetError
from specnet.predict.predictor import Options
from specnet.predict.rows import RowError
from specnet.predict.scoring import Scorer
from specnet.serve import description, hosts
from specnet.serve.form.page import Form, Submission

MOST_BYTES = 10_000_000
MOST_ROWS = 100_000
MOST_EXPLAINED_ROWS = 1000
"""Explaining a row takes thousands of predictions."""
BODY_SECONDS = 30
_INLINE_BYTES = 20_000
"""A smaller request is answered sooner than a thread could be handed it."""

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'"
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
    reasons: int = Field(
        0,
        ge=0,
        description="How many of each prediction's largest contributions to add, in words. "
        f"For at most {MOST_EXPLAINED_ROWS:,} rows.",
    )


def create_app(run: Run, allowed_hosts: Iterable[str] = ()) -> ASGIApp:
    scorer, form = run.scorer, Form(run)
    # The stock documentation pages load their scripts from the network.
    app = FastAPI(title=run.name, version=__version__, docs_url=None, redoc_url=None)

    async def predict(body: bytearray) -> Response:
        if len(body) >= _INLINE_BYTES:
            return await run_in_threadpool(lambda: _answer(scorer, _question(body)))
        question = _question(body)
        if question.reasons:
            return await run_in_threadpool(_answer, scorer, question)
        return _answer(scorer, question)

    async def submit(body: bytearray) -> Response:
        return _json(200, await run_in_threadpool(form.reply, Submission.model_validate_json(body)))

    # A plain route, called directly: FastAPI's own handling would take longer than the prediction.
    predict_route = _post_route("/predict", predict)
    app.routes.extend([predict_route, _post_route("/form", submit)])
    app.mount("/static", StaticFiles(packages=[("specnet.serve.form", "static")]))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "name": run.name}

    @app.get("/", include_in_schema=False)
    async def try_one_row() -> HTMLResponse:
        return HTMLResponse(form.page, headers={"Content-Security-Policy": _POLICY})

    schema = app.openapi()
    schema["paths"] = description.paths(scorer, Question.model_json_schema())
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


def _post_route(path: str, handle: Callable[[bytearray], Awaitable[Response]]) -> Route:
    """Reads the body within its limits, and turns what `handle` raises into a refusal."""

    async def endpoint(request: Request) -> Response:
        try:
            async with asyncio.timeout(BODY_SECONDS):
                body = await _body(request)
            if body is None:
                return _refusal(413, f"the body is larger than {MOST_BYTES:,} bytes", [])
            return await handle(body)
        except ValidationError as error:
            first = error.errors()[0]
            return _refusal(422, first["msg"], list(first["loc"]))
        except SpecnetError as error:
            [problem, *_] = error.diagnostics
            place = ["rows", error.row, error.column] if isinstance(error, RowError) else []
            return _refusal(422, f"{problem.message} (help: {problem.help})", place, problem.code)
        except TimeoutError:
            refusal = _refusal(408, f"the body did not arrive within {BODY_SECONDS} seconds", [])
        except asyncio.CancelledError:  # Only a server that is stopping cancels a request.
            refusal = _refusal(503, "the server is stopping", [])
        refusal.headers["Connection"] = "close"
        return refusal

    return Route(path, endpoint, methods=["POST"])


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


def _question(body: bytearray) -> Question:
    return Question.model_validate_json(body.removeprefix(codecs.BOM_UTF8))


def _answer(scorer: Scorer, question: Question) -> Response:
    if question.reasons and len(question.rows) > MOST_EXPLAINED_ROWS:
        message = f"reasons are given for at most {MOST_EXPLAINED_ROWS:,} rows in one request"
        return _refusal(422, message, ["reasons"])
    options = Options(question.threshold, question.interval, question.strict, question.reasons)
    scorer.predictor.check(options)
    predictions, notices = scorer.rows(question.rows, options)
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
