"""Link distinct texts into connected components, and reuse the result within a block."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

from ticket_router.near_duplicates.boilerplate import remove_boilerplate
from ticket_router.near_duplicates.search import link_similar

MAX_KEY_LENGTH = 20_000

type _Linker = Callable[[tuple[str, ...], tuple[str, ...], float], list[int]]


def _link_texts(keys: tuple[str, ...], texts: tuple[str, ...], threshold: float) -> list[int]:
    messages = remove_boilerplate([key[:MAX_KEY_LENGTH] for key in keys], texts)
    components: list[int] = link_similar(messages, threshold).tolist()
    return components


_linker: ContextVar[_Linker] = ContextVar("linker", default=_link_texts)


def find_components(originals: dict[str, str], threshold: float) -> dict[str, int]:
    """Return the connected component of each key of `originals`.

    Args:
        originals: An original text for each distinct result of `letters`.
        threshold: The similarity at which two texts are linked.
    """
    keys = tuple(sorted(originals))  # So that the order of the rows changes nothing.
    components = _linker.get()(keys, tuple(map(originals.__getitem__, keys)), threshold)
    return dict(zip(keys, components, strict=True))


@contextmanager
def cache_components() -> Iterator[None]:
    """Within this block, clustering the same texts again reuses the previous search."""
    with _linker.set(lru_cache(maxsize=1)(_link_texts)):
        yield
