"""Images as data URIs. Inside `<img>` even an SVG can neither run scripts nor fetch."""

import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from html import unescape
from urllib.parse import unquote

from nbcloze import limits
from nbcloze.render.text import as_text

SVG = "image/svg+xml"
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp", "image/avif", SVG)

_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|BM|....ftypavi", re.DOTALL)
_DATA_URI = re.compile(
    r"data:(image/(?:png|jpeg|gif|webp|bmp|avif|svg\+xml));base64,([A-Za-z0-9+/=]+)"
)
# These two read only the sanitiser's output, where every value is in double quotes.
_IMG = re.compile(r'<img((?: [a-z]+="[^"]*")*)>')
_ATTRIBUTE = re.compile(r' ([a-z]+)="([^"]*)"')
_ON_THE_WEB = "This page loads nothing from the web."
_NOT_HERE = "Its file is missing, too large, or of a kind that this page cannot show."


def data_uri(mime: str, payload: object) -> str:
    """The URI of an image in a notebook, or "" if it is not one."""
    text = as_text(payload)
    if len(text) > limits.PAGE_IMAGE:
        return ""
    if mime == SVG and "<svg" in text:  # outputs hold SVG as text, attachments as base64
        return f"data:{mime};base64,{b64encode(text.encode(errors='replace')).decode()}"
    text = "".join(text.split())
    try:
        content = b64decode(text, validate=True)
    except ValueError:
        return ""
    is_image = b"<svg" in content if mime == SVG else _SIGNATURE.match(content)
    return f"data:{mime};base64,{text}" if is_image else ""


def attached(attachments: object) -> dict[str, str]:
    """A cell's attachments, from the address that Markdown uses to the data URI."""
    if not isinstance(attachments, Mapping):
        return {}
    return {
        f"attachment:{name}": uri
        for name, bundle in attachments.items()
        if isinstance(bundle, Mapping)
        for mime in IMAGE_TYPES
        if (uri := data_uri(mime, bundle.get(mime)))
    }


def detach(text: str) -> tuple[str, dict[str, str]]:
    """Turn pasted images into attachments, to keep megabytes out of the parsers and caches."""
    images: dict[str, str] = {}

    def address(match: re.Match[str]) -> str:
        name = f"attachment:pasted-image-{len(images)}"
        images[name] = data_uri(match[1], match[2])
        return name

    return _DATA_URI.sub(address, text), images


def embed(sanitised: str, images: Mapping[str, str]) -> str:
    """Give each `<img>` its data, or say in words that it is missing."""
    budget = limits.PAGE_IMAGE  # one attachment can be shown any number of times

    def image(match: re.Match[str]) -> str:
        nonlocal budget
        attributes = dict(_ATTRIBUTE.findall(match[1]))
        address = unescape(attributes.pop("src", ""))
        # An image file is attached under its name when the notebook is graded.
        name = "attachment:" + address.removeprefix("attachment:").removeprefix("./")
        uri = images.get(name) or images.get(unquote(name))
        if not uri or len(uri) > budget:
            alt = attributes.get("alt", "")
            reason = _ON_THE_WEB if address.startswith(("http:", "https:")) else _NOT_HERE
            return f"<em>[image not shown{': ' if alt else ''}{alt}. {reason}]</em>"
        budget -= len(uri)
        rest = "".join(f' {name}="{value}"' for name, value in attributes.items())
        return f'<img src="{uri}"{rest}>'

    return _IMG.sub(image, sanitised)
