"""Time the built site in Chromium: loading each page, the first search, and Try it."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from bench_exercises import write_tickets
from measure import BIN, ROOT, create_parser, time_command

sys.path.append(str(Path(__file__).parents[1]))

from browsing import launch_chromium
from editing import serve_directory

ROW_COUNTS = (300, 10_000, 100_000)
TIMEOUT_MILLISECONDS = 60_000


def time_page_loads(page, url, names):
    seconds = {}
    for name in names:
        page.goto(url + name)
        seconds[name] = (
            page.evaluate("performance.getEntriesByType('navigation')[0].duration") / 1e3
        )
    slowest = max(seconds, key=seconds.get)
    print(
        f"loading {len(names)} pages: median {statistics.median(seconds.values()):.2f} s, "
        f"slowest {seconds[slowest]:.2f} s ({slowest})"
    )


def time_first_search(page, url):
    page.goto(f"{url}setup.html")
    start_time = time.perf_counter()
    page.keyboard.press("/")
    page.keyboard.insert_text("leakage")
    page.locator("dialog.search li").first.wait_for()
    print(f"the first search, with the download: {time.perf_counter() - start_time:.2f} s")


def time_playground(page, url, directory, data_directory):
    for row_count in ROW_COUNTS:
        write_tickets(path := directory / f"{row_count}.csv", data_directory, row_count)
        page.goto(f"{url}try-it.html")
        start_time = time.perf_counter()
        page.locator("[type=file]").set_input_files(path)
        report = expect(page.locator(".playground samp"))
        report.to_contain_text(f"rows={row_count}\n", timeout=TIMEOUT_MILLISECONDS)
        print(f"Try it, {row_count:,} rows: {time.perf_counter() - start_time:.2f} s")


def main():
    options = create_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        site = Path(temporary, "site")
        time_command([BIN / "triagelab", "lessons", "build", "--course", ROOT, "--out", site])
        with serve_directory(site) as url, launch_chromium() as browser:
            page = browser.new_page()
            page.goto(url)  # The first navigation also starts the browser's renderer.
            time_page_loads(page, url, sorted(path.name for path in site.glob("*.html")))
            time_first_search(page, url)
            time_playground(page, url, Path(temporary), options.data)


if __name__ == "__main__":
    main()
