"""spark.read.json of an RDD, whose texts are read as the lines of a temporary file."""

import atexit
import hashlib
import json
import shutil
import tempfile
from pathlib import Path

from _millrace import rdd, refusal

# These say how a file is cut into texts, so Spark passes over them for an RDD.
FILE_OPTIONS = ("multiline", "linesep", "encoding", "charset")


def as_file(texts: rdd.Elements) -> str:
    """Returns the file's path. A retry knows it by its name, and pays no heed to its folder."""
    lines = b"".join(_line(text) + b"\n" for text in texts.gathered())
    folder = tempfile.mkdtemp(prefix="millrace-texts-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = Path(folder, hashlib.sha256(lines).hexdigest() + ".json")
    path.write_bytes(lines)
    return str(path)


def _line(element: object) -> bytes:
    text = str(element)
    if "\n" in text or "\r" in text:
        try:
            json.loads(text)
        except ValueError:  # On one line it might be read otherwise.
            refusal.refuse("reading a text of several lines that is not strict JSON", "select from_json of it")
    return text.replace("\n", " ").replace("\r", " ").encode()
