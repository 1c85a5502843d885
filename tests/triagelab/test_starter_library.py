"""A starter's library holds no more of an earlier exercise's solution than it needs."""

import pytest

from small_course import AUDIT, COURSE, PORTS
from triagelab.course.exercises import load_exercise
from triagelab.course.markers import split_steps, strip_markers
from triagelab.course.ports import load_port
from triagelab.starters.files import build_starter_files


@pytest.mark.parametrize("language", PORTS)
def test_split_starter_solves_only_the_library_steps_of_the_audit(language):
    audit_source = load_port(AUDIT, language).source
    files = build_starter_files(load_port(load_exercise(COURSE, "split"), language))
    library = files[audit_source.name].decode()
    steps = split_steps(strip_markers(audit_source.read_text("utf-8")))
    solved = {step.name for step in steps if step.code in library}
    assert solved & {*AUDIT.manifest.learner_steps} == {*AUDIT.manifest.library_steps}
