"""Check that every internal link has a target, and that no page loads a resource from the web."""

import html
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from urllib.parse import unquote, urlsplit

from triagelab.site.errors import PageError
from triagelab.site.parsing.pages import Page

URL_ATTRIBUTE = re.compile(
    r"""<(a|img|script|link|iframe)\s(?:[^>]*?\s)?(?:href|src)=(["'])(.*?)\2"""
)


def find_image_paths(markup: str) -> list[str]:
    """Return the relative path of each image in `markup` that is at or below the site's root."""
    urls = (html.unescape(url) for tag, _, url in URL_ATTRIBUTE.findall(markup) if tag == "img")
    paths = (unquote(re.sub(r"[?#].*", "", url)).removeprefix("./") for url in urls)
    return [path for path in paths if path and not re.search(r"^/|[:\\]|(^|/)\.\.(/|$)", path)]


def find_broken_links(
    pages: Sequence[Page], texts: Mapping[str, str], files: Collection[str], *, is_partial: bool
) -> Iterator[PageError]:
    """Yield an error for each broken link.

    Args:
        pages: The pages to check.
        texts: The HTML of each of `pages`, by URL.
        files: The URLs of the whole site.
        is_partial: Accept links to pages that were not built.
    """
    anchors = {url: set(re.findall(r' id="([^"]+)"', text)) for url, text in texts.items()}
    for page in pages:
        for tag, _, escaped_url in dict.fromkeys(URL_ATTRIBUTE.findall(texts[page.url])):
            url = html.unescape(escaped_url)
            if problem := _check_url(page.url, tag, url, files, anchors, is_partial):
                yield PageError(page.locate(_find_link_source(url, page)), *problem)


def _check_url(
    page_url: str,
    tag: str,
    url: str,
    files: Collection[str],
    anchors: Mapping[str, set[str]],
    is_partial: bool,
) -> tuple[str, str] | None:
    """Return the cause and the next step if `url` is broken."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return f"{url} is not a valid URL.", "Correct the link."
    if parts.scheme or parts.netloc:
        if tag == "a" or parts.scheme == "data":
            return None
        return f"The page would load {url} from the web.", "Save it in lessons/static."
    target, anchor = unquote(parts.path).removeprefix("./") or page_url, unquote(parts.fragment)
    if target not in files:
        if tag == "img":
            return f"There is no image {target}.", "Save it in lessons/, where image paths start."
        if is_partial and re.fullmatch(r"[^/]+\.html|(notebooks|data)/.*", target):
            return None
        return f"The link to {url} has no target.", "Link to a page as NAME.html."
    if anchor and target in anchors and anchor not in anchors[target]:
        if anchor.startswith("term-"):
            return None if is_partial else (f"No lesson defines {anchor[5:]}.", "Define it first.")
        return f"{target} has no section #{anchor}.", "Check the heading that the link names."
    return None


def _find_link_source(url: str, page: Page) -> str:
    """Return the text in the file of `page` that produced `url`."""
    pattern = url.partition("#term-")[2].replace("-", ".")
    match = pattern and re.search(rf"show\.term\(.{pattern}", page.text, re.IGNORECASE)
    return match[0] if match else unquote(url)
