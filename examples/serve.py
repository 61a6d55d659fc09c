"""Serve a tagger over HTTP: python examples/serve.py RUN [--port 8000]

    pip install starlette uvicorn
    curl localhost:8000/tag --json '{"text": "Ana left Lima."}'

It listens on loopback only, and has no logins. To let others in, put a reverse proxy in front.
"""

import argparse
import sys

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from ner_lightning import NerError, Tagger

MAX_BODY_BYTES = 1_000_000  # a larger request gets status 413, and is not read


def make_app(tagger: Tagger) -> Starlette:
    async def tag(request: Request) -> JSONResponse:
        try:
            text = (await request.json())["text"]
            text.encode()  # fails for anything but a string of valid Unicode
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            return JSONResponse({"error": 'send JSON such as {"text": "Ana left Lima."}'}, 400)
        # In a thread, so that a long text does not hold up the other requests.
        entities = await run_in_threadpool(tagger.tag, text)
        return JSONResponse({"text": text, "entities": [each._asdict() for each in entities]})

    return Starlette(routes=[Route("/tag", tag, methods=["POST"])], max_body_size=MAX_BODY_BYTES)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve a tagger over HTTP, on loopback.")
    parser.add_argument("model", metavar="RUN")
    parser.add_argument("--port", type=int, default=8000)
    flags = parser.parse_args()
    try:
        # Requests run side by side, so each gets one thread.
        app = make_app(Tagger.load(flags.model, threads=1))
    except NerError as error:
        sys.exit(f"error: {error}")
    uvicorn.run(app, host="127.0.0.1", port=flags.port, limit_concurrency=100)
