"""The commands in docs/deploying.md start servers, and a worker, that agree with the reference."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from browsing import launch_chromium, open_monitored_page
from in_process import COURSE
from ticket_route import load_model, route_ticket
from triagelab.course.exercises import load_exercise
from triagelab.course.ports import load_port
from triagelab.execution.runner import Runner, Runtime

pytestmark = pytest.mark.integration

ROUTE = load_exercise(COURSE, "route")
GUIDE = (Path(__file__).parents[2] / "docs/deploying.md").read_text("utf-8")
COMMANDS = {
    language: (copy, start)
    for copy, language, start in re.findall(
        r"(?m)^(cp reference/(\w+)/.*)\ncd service && (.*)$", GUIDE
    )
}
TEXTS = [
    "Refund the charge",
    "APP crash 😀",
    "password",
    "Cannot log in",
    "rain",
    "",
    "app " * 1001,
]
STARTUP_TIMEOUT_SECONDS = 120
QUIET_DOTNET = {
    "DOTNET_NOLOGO": "1",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "UseSharedCompilation": "false",
}


def copy_service(directory, language):
    """Run the guide's cp command, and return the service's directory and the expected answers."""
    service = directory / "service"
    service.mkdir()
    model = (ROUTE.directory / "inputs/model.csv").read_text("utf-8")
    (service / "model.csv").write_text(model.replace("label:account", '"label:é\\""x"""'), "utf-8")
    shutil.copytree(COURSE.reference / language, directory / "reference" / language)
    subprocess.run(["bash", "-c", COMMANDS[language][0]], cwd=directory, check=True)
    reference = load_model(str(service / "model.csv"))
    return service, [asdict(route_ticket(reference, text)) for text in TEXTS]


@contextmanager
def start_server(command, directory, environment):
    """Run `command` on a free port, and yield the port once it accepts connections."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log_path = directory.parent / "server.log"
    with log_path.open("wb") as log:
        process = subprocess.Popen(
            ["bash", "-c", command.replace("8080", str(port))],
            cwd=directory,
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
        while not is_listening(port):
            assert process.poll() is None, log_path.read_text()
            assert time.monotonic() < deadline, log_path.read_text()
            time.sleep(0.1)
        yield port
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def post_body(port, body, host="127.0.0.1"):
    """Return the parsed answer, or the status if it is not 200."""
    connection = HTTPConnection(host, port, timeout=30)
    try:
        connection.request("POST", "/", body, {"Content-Type": "text/plain"})
        response = connection.getresponse()
        return json.loads(response.read()) if response.status == 200 else response.status
    finally:
        connection.close()


@pytest.mark.parametrize("language", ["python", "javascript", "php", "java", "csharp"])
def test_example_server_answers_concurrent_requests_as_the_reference_does(tmp_path, language):
    service, expected = copy_service(tmp_path, language)
    toolchain = load_port(ROUTE, language).language.manifest.toolchain
    environment = Runner(Runtime.LOCAL).prepare(toolchain).env | QUIET_DOTNET
    with start_server(COMMANDS[language][1], service, environment) as port:
        with ThreadPoolExecutor(4) as pool:
            bodies = [text.encode() for text in TEXTS] * 5
            assert list(pool.map(partial(post_body, port), bodies)) == expected * 5
        assert post_body(port, b"refund \xff")["prediction"] == "billing"
        assert post_body(port, bodies[0], "localhost") == expected[0]
        assert post_body(port, b"x" * 65_537) == 413


def test_browser_worker_routes_and_finds_the_strongest_words(tmp_path):
    service, expected = copy_service(tmp_path, "javascript")
    (service / "index.html").write_text('<link rel="icon" href="data:,">')
    script = """async (texts) => {
        const worker = new Worker("worker.js");
        const answers = [];
        for (const text of texts) {
            worker.postMessage(text);
            answers.push(await new Promise((resolve, reject) => {
                worker.onmessage = (event) => resolve(event.data);
                worker.onerror = (event) => reject(event.message);
            }));
        }
        return answers;
    }"""
    handler = partial(SimpleHTTPRequestHandler, directory=service)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, launch_chromium() as browser:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with open_monitored_page(browser, f"http://127.0.0.1:{server.server_port}") as page:
                page.goto("/")
                answers = page.evaluate(script, TEXTS)
        finally:
            server.shutdown()
    words = [[entry["word"] for entry in answer.pop("words")] for answer in answers]
    assert answers == expected
    assert words[:2] == [["charge", "refund"], ["crash", "app"]]
