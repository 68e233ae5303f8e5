"""As much of S3 as Casework uses, on loopback."""

import contextlib
import re
from urllib.parse import parse_qs, urlsplit

from support.listener import listening

_ABOUT = {"etag": '"1"', "last-modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
_LISTED = "<Contents><Key>{}</Key><Size>1</Size><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"


@contextlib.contextmanager
def bucket():
    """Gives the settings for it, and its objects by key."""
    objects = {}

    def answer(request, body):
        url = urlsplit(request.path)
        key, query = url.path.removeprefix("/work/"), parse_qs(url.query, keep_blank_values=True)
        if "Credential=our-id/" not in request.headers.get("authorization", ""):
            return 403, b"<Error><Code>InvalidAccessKeyId</Code></Error>"
        if "list-type" in query:
            found = (_LISTED.format(it) for it in objects if it.startswith(query["prefix"][0]))
            return 200, f"<ListBucketResult>{''.join(found)}</ListBucketResult>".encode()
        if "delete" in query:
            [key] = re.findall("<Key>(.*?)</Key>", body.decode())
            del objects[key]
            return 200, f"<DeleteResult><Deleted><Key>{key}</Key></Deleted></DeleteResult>".encode()
        if request.command == "PUT":
            objects[key] = body
            return 200, b"", _ABOUT
        if key not in objects:
            return 404, b""
        content = objects[key] if request.command == "GET" else b""
        return 200, content, _ABOUT | {"content-length": str(len(objects[key]))}

    with listening(answer) as url:
        settings = {
            "ENDPOINT": url,
            "ALLOW_HTTP": "true",
            "ACCESS_KEY_ID": "our-id",
            "SECRET_ACCESS_KEY": "key",
        }
        yield (
            {"CASEWORK_OUTPUTS": "s3://work/outputs"} | {f"AWS_{k}": it for k, it in settings.items()},
            objects,
        )
