"""The web application."""

from collections.abc import AsyncIterator
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from swarmdesk.core.database import snapshot
from swarmdesk.core.errors import InputError
from swarmdesk.report.dashboard import api, routes
from swarmdesk.report.dashboard.guard import Guard


def create_app(host: str, token: str | None) -> FastAPI:
    app = FastAPI(
        title="swarmdesk",
        version=version("swarmdesk"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # both of these pages load their scripts from other sites
        redoc_url=None,
        dependencies=[Depends(_one_moment)],
    )
    app.add_middleware(GZipMiddleware, compresslevel=3)
    app.middleware("http")(Guard(host, token))
    app.include_router(api.router)
    app.include_router(routes.router, include_in_schema=False)
    for kind in (InputError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return app


async def _one_moment() -> AsyncIterator[None]:
    """It is async so that the threads which answer the request inherit its context."""
    with snapshot():
        yield


def _refuse(request: Request, error: Exception) -> Response:
    status, detail, headers = 404, str(error), None
    if isinstance(error, HTTPException) and error.status_code == 304:
        return Response(None, 304, error.headers)
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        causes = (f"{each['loc'][-1]}: {each['msg']}." for each in error.errors())
        status, detail = 422, " ".join(causes)
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": detail}, status, headers)
    return routes.problem(status, detail)
