"""Build one page: its HTML, notebook, images and data files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from triagelab.site.caching import digest_files, find_module_path
from triagelab.site.cells.execution import CellExecutor, PageExecution
from triagelab.site.errors import PageError, SourceLocation
from triagelab.site.export.links import find_image_paths
from triagelab.site.export.notebook import format_notebook
from triagelab.site.export.search import extract_search_entries
from triagelab.site.helpers.contents import CourseHelper
from triagelab.site.helpers.port_runner import PortRunner
from triagelab.site.helpers.ports import PortsHelper
from triagelab.site.helpers.show import ShowHelper
from triagelab.site.helpers.steps import find_port
from triagelab.site.page_cache import BuiltPage
from triagelab.site.parsing.outline import Cell, Node, find_cells, parse_outline
from triagelab.site.parsing.pages import Page, PageSet, find_data_files
from triagelab.site.rendering.context import RenderContext
from triagelab.site.rendering.renderer import Renderer
from triagelab.site.settings import Settings
from triagelab.site.theme.loading import Theme
from triagelab.site.theme.resources import build_download_scripts


@dataclass(frozen=True)
class ExecutedPage:
    nodes: list[Node]
    execution: PageExecution


class PageBuilder:
    """`execute` is thread-safe. `render` is not."""

    def __init__(
        self,
        settings: Settings,
        page_set: PageSet,
        executor: CellExecutor,
        runner: PortRunner,
        static_files: Mapping[str, bytes],
    ) -> None:
        self.settings, self._course = settings, settings.course
        self._executor, self._runner, self._static_files = executor, runner, static_files
        self.theme = Theme(settings.course)
        self.course_helper = CourseHelper(settings, page_set, self.theme.parts)

    def execute(self, page: Page) -> ExecutedPage:
        """Parse `page` and execute its cells."""
        nodes = parse_outline(page.body, SourceLocation(page.path, page.body_line))
        # Every edition executes every cell, so that they share a cache and keys are verified.
        data_paths = find_data_files(self._course, page, instructor=True)
        for path in data_paths.values():  # Before they are read, in case they change meanwhile.
            self._executor.inputs.get_digest(path)
        return ExecutedPage(nodes, self._executor.execute(find_cells(nodes), data_paths))

    def render(self, page: Page, executed: ExecutedPage) -> BuiltPage:
        """Render `page`, given the results in `executed`."""
        settings, results = self.settings, executed.execution.results
        data_paths = find_data_files(self._course, page, instructor=settings.instructor)
        context = RenderContext(page, settings, self.theme.parts, data_paths, self._executor.inputs)
        context.add_dependencies(
            *executed.execution.dependencies,
            *find_data_files(self._course, page, instructor=True).values(),
        )
        show, ports = ShowHelper(context), PortsHelper(context, self._runner)
        helpers = {
            "show": show,
            "define": show.define,
            "ports": ports,
            "course": self.course_helper,
        }
        content = Renderer(context, results, helpers).render_page(executed.nodes)

        data, images = self._read_data(context), self._read_images(context, content.html)
        files = context.assets | images | {f"data/{name}": data[name] for name in data}
        cells = [item for item in content.notebook if isinstance(item, Cell) and item in results]
        notebook_url = f"notebooks/{page.name}.ipynb" if cells and page.layout == "page" else ""
        if notebook_url:
            bundled = self._read_modules(cells) | data
            files[notebook_url] = format_notebook(page, content.notebook, bundled, images).encode()
        files |= build_download_scripts(files)
        files[page.url] = self.theme.layout.render(
            page=page,
            body=content.html,
            context=context,
            notebook=notebook_url,
            course=self.course_helper,
            instructor=settings.instructor,
        ).encode()
        toolchain_digests = {
            name: self._runner.get_toolchain_digest(name) for name in context.executed_exercises
        }
        return BuiltPage(
            files,
            list(extract_search_entries(page, content.html)),
            context.terms,
            context.counts["claim"],
            context.editor_exercises,
            context.dependencies,
            toolchain_digests,
        )

    def _read_data(self, context: RenderContext) -> dict[str, bytes]:
        for name, path in context.files.items():
            if self._is_withheld(path):
                raise PageError(
                    context.page.locate(name),
                    f"The data file {name} is the solution of a withheld exercise.",
                    "Remove it from data. Cells can import the course's Python modules without it.",
                )
        return {name: path.read_bytes() for name, path in context.files.items()}

    def _read_images(self, context: RenderContext, html: str) -> dict[str, bytes]:
        """Return the images that `html` shows, by URL. The link check reports a missing one."""
        images = {}
        for url in find_image_paths(html):
            context.add_dependencies(path := self._course.lessons / url)
            if url in self._static_files:
                images[url] = self._static_files[url]
            elif path.is_file():
                images[url] = path.read_bytes()
        return images

    def _read_modules(self, cells: Sequence[Cell]) -> dict[str, bytes]:
        """Return the course's modules that a notebook with `cells` needs in its directory."""
        finder, code = self._executor.finder, "\n".join(cell.code for cell in cells)
        edited = [
            path
            for path in finder.find_router_modules(code)
            if digest_files(path) != digest_files(find_module_path(path.stem))
        ]
        paths = [*finder.find_modules(code), *edited]
        return {path.name: path.read_bytes() for path in paths if not self._is_withheld(path)}

    def _is_withheld(self, path: Path) -> bool:
        withheld = self.settings.withheld_exercises
        port = find_port(self._course, path) if withheld else None
        return port is not None and port.exercise.name in withheld
