"""Images as the Responses API takes them: by address, or written into the request."""

import base64
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

from cliplab.chat.backend import Backend
from cliplab.chat.local.responder import HOST
from cliplab.data.images import ImageLike, open_image

# Even pure noise of this size makes a 17 MB data URL, which is under the service's 20 MB.
MAX_SIDE = 2048
PUBLIC_PHOTO = (
    "https://raw.githubusercontent.com/scikit-image/scikit-image/v0.24.0/skimage/data/coffee.png"
)


def image_url(image: ImageLike) -> str:
    """A web address or data URL as it is; a file or PIL image as a PNG data URL.

    Encoding afresh makes TIFF and 16-bit images look right, and leaves their metadata behind.
    """
    if isinstance(image, str) and image.lower().startswith(("http://", "https://", "data:image/")):
        return image
    picture = open_image(image, longest_side=MAX_SIDE)
    picture.info.clear()
    png = io.BytesIO()
    picture.save(png, "PNG")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def example_photo_url(backend: Backend) -> Iterator[str]:
    """Where `backend` can fetch scikit-image's coffee photograph (Rachel Michetti, CC0).

    A server fetches from its own computer, so it gets the public address. The local model gets the
    installed copy, served on loopback until the `with` block ends, and so needs no internet.
    """
    if backend.url:
        yield PUBLIC_PHOTO
        return
    handler = partial(_QuietHandler, directory=str(files("skimage") / "data"))
    with ThreadingHTTPServer((HOST, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}/coffee.png"
        finally:
            server.shutdown()
