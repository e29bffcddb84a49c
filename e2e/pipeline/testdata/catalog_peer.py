"""PyIceberg as another user of a catalog, and as an Iceberg REST catalog.

It keeps that catalog in the folder that it is given, and prints its port. Then each line of its input is a piece of
Python as a JSON string, and each line of its output is what that piece printed, likewise.
"""

import contextlib
import io
import json
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import pyarrow as pa
from pyiceberg import exceptions
from pyiceberg.catalog import load_catalog
from pyiceberg.schema import Schema
from pyiceberg.table import CommitTableRequest, CommitTableResponse, Table

# The bodies of requests and replies have many shapes.
JSON = Any

FOLDER = sys.argv[1]
STORE = load_catalog("store", type="sql", uri=f"sqlite:///{FOLDER}/catalog.db", warehouse=f"file://{FOLDER}")
TURN = threading.Lock()
TOKEN = "token-of-etl"
STATUSES = {
    exceptions.NoSuchTableError: 404,
    exceptions.NoSuchNamespaceError: 404,
    exceptions.CommitFailedException: 409,
    exceptions.TableAlreadyExistsError: 409,
    exceptions.NamespaceAlreadyExistsError: 409,
    exceptions.NamespaceNotEmptyError: 409,
    exceptions.UnauthorizedError: 401,
}


def page(key: str, items: list[JSON], query: dict[str, list[str]]) -> JSON:
    """One item at a time, so that a client must follow the tokens."""
    start = int(query.get("pageToken", ["0"])[0])
    return {key: items[start : start + 1], "next-page-token": str(start + 1) if start + 1 < len(items) else None}


def loaded(table: Table | CommitTableResponse) -> JSON:
    return {"metadata-location": table.metadata_location, "metadata": json.loads(table.metadata.model_dump_json())}


def name_of(identifier: JSON) -> tuple[str, ...]:
    return (*identifier["namespace"], identifier["name"])


def answer(method: str, path: list[str], query: dict[str, list[str]], body: JSON) -> JSON:
    match [method, *path]:
        case ["GET", "config"] if query.get("warehouse") == ["sales"]:
            return {"defaults": {}, "overrides": {"prefix": "wh"}}
        case ["GET", "wh", "namespaces"]:
            return page("namespaces", sorted(STORE.list_namespaces()), query)
        case ["POST", "wh", "namespaces"]:
            STORE.create_namespace(tuple(body["namespace"]), body["properties"])
            return body
        case ["GET", "wh", "namespaces", database]:
            return {"namespace": [database], "properties": STORE.load_namespace_properties(database)}
        case ["DELETE", "wh", "namespaces", database]:
            return STORE.drop_namespace(database)
        case ["POST", "wh", "namespaces", database, "properties"]:
            return vars(STORE.update_namespace_properties(database, set(body["removals"]), body["updates"]))
        case ["GET", "wh", "namespaces", database, "tables"]:
            names = [{"namespace": [database], "name": name[-1]} for name in sorted(STORE.list_tables(database))]
            return page("identifiers", names, query)
        case ["POST", "wh", "namespaces", database, "tables"]:
            create = STORE._create_staged_table if body.get("stage-create") else STORE.create_table
            return loaded(create((database, body["name"]), Schema.model_validate(body["schema"])))
        case ["GET", "wh", "namespaces", database, "tables", table]:
            return loaded(STORE.load_table((database, table)))
        case ["POST", "wh", "namespaces", database, "tables", table]:
            request = CommitTableRequest.model_validate(body)
            target = SimpleNamespace(name=lambda: (database, table))
            return loaded(STORE.commit_table(target, request.requirements, request.updates))
        case ["DELETE", "wh", "namespaces", database, "tables", table]:
            return STORE.drop_table((database, table))
        case ["POST", "wh", "tables", "rename"]:
            STORE.rename_table(name_of(body["source"]), name_of(body["destination"]))
            return None
    raise exceptions.NoSuchNamespaceError("no such path")


class Handler(BaseHTTPRequestHandler):
    def reply(self) -> JSON:
        url = urlsplit(self.path)
        path = [unquote(part) for part in url.path.removeprefix("/api/v1/").split("/")]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if path == ["oauth", "tokens"]:
            form = parse_qs(body)
            if form.get("client_id") == ["etl"] and form.get("client_secret") == ["s3cret"]:
                return {"access_token": TOKEN, "token_type": "bearer", "expires_in": 3600}
            raise exceptions.UnauthorizedError(f"unknown client: {body}")
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise exceptions.UnauthorizedError(f"unknown token: {self.headers.get('Authorization')}")
        with TURN:
            return answer(self.command, path, parse_qs(url.query), json.loads(body or "null"))

    def serve(self) -> None:
        try:
            reply = self.reply()
            status = 204 if reply is None else 200
        except Exception as error:  # noqa: BLE001
            status = STATUSES.get(type(error), 400)
            reply = {"error": {"message": str(error), "type": type(error).__name__, "code": status}}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if reply is not None:
            self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_DELETE = serve

    def log_message(self, format: str, *args: object) -> None:
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
names = {"pa": pa, "load_catalog": load_catalog}
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(json.loads(line), names)  # noqa: S102
        except Exception:  # noqa: BLE001
            print(traceback.format_exc())
    print(json.dumps(printed.getvalue()), flush=True)
