"""Results on standard output, as text or JSON lines; progress on standard error."""

import json
import sys
from argparse import ArgumentParser, _SubParsersAction
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

type Subparsers = _SubParsersAction[ArgumentParser]


def add_json_option(parser: ArgumentParser) -> None:
    """Add `--json`, which selects JSON lines output."""
    parser.add_argument("--json", action="store_true", help="print one JSON object per line")


def print_result(result: Mapping[str, Any], text: str, *, as_json: bool) -> None:
    """Print `result` as JSON, or else `text`, and flush so that a pipeline can stream it."""
    tqdm.write(json.dumps(result) if as_json else text, file=sys.stdout)
    sys.stdout.flush()


def track_progress[T](items: Iterable[T], total: int | None = None) -> Iterable[T]:
    """Iterate over `items`, showing a progress bar on a terminal after one second."""
    bar: Iterable[T] = tqdm(items, total=total, disable=None, delay=1, leave=False)
    return bar


@contextmanager
def open_progress_bar() -> Iterator[Callable[[int, int], object]]:
    """Yield a `(done, total)` callback that updates a progress bar on a terminal."""
    with tqdm(disable=None, delay=1, leave=False) as bar:

        def update_progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield update_progress
