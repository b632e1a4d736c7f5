"""The web application."""

from fastapi import FastAPI, Response

from swarmdesk import engine
from swarmdesk.report.dashboard.guard import Guard


def create_app(host: str, token: str | None) -> FastAPI:
    app = FastAPI(title="swarmdesk", docs_url=None, redoc_url=None, openapi_url=None)
    app.middleware("http")(Guard(host, token))

    @app.get("/")
    @app.get("/health")
    def health(response: Response) -> object:
        found = engine.service_health()  # type: ignore[attr-defined, unused-ignore]
        response.status_code = 200 if found.status == "ok" else 503
        return found

    return app
