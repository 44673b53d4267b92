"""`lucretius ui`: browse the runs."""

from urllib.parse import urlsplit

from lucretius.commands.settings.training import UiSettings
from lucretius.commands.terminal import note, say
from lucretius.tracking.location import tracking_uri
from lucretius.tracking.server import HOST, serving
from lucretius.tracking.store import open_store
from lucretius.tracking.view import runs_page


def main(settings: UiSettings) -> int:
    page = runs_page(open_store())
    store = urlsplit(tracking_uri())
    if store.scheme in ("http", "https"):  # a server already
        say(f"{store.scheme}://{store.netloc.rpartition('@')[2]}{store.path.rstrip('/')}/{page}")
        return 0
    note("Starting MLflow. Ctrl-C stops it.")
    with serving(settings.port) as server:
        say(f"http://{HOST}:{settings.port}/{page}")
        return server.wait()
