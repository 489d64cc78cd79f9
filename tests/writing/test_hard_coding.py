"""What a hard-coder may hand in, and what it is told of a patch that does not build."""

from dataclasses import replace

import pytest
from pydantic import ValidationError

from legoflow_curator.grader.report import Breakage, Report
from legoflow_curator.tasks.writing import HardCoding
from legoflow_curator.writing.answers import HardCoded
from legoflow_curator.writing.hard_coding import build_faults
from tests.support.shapes import SOURCE, TESTS

IN_THE_TEST = f"""{TESTS}:9:12 - error TS2344: Type '91' does not satisfy the constraint 'volume'.
9     assert shapes.area(7, 13) == 91
  {SOURCE}:1:5
    The expected type comes from here.
"""


def broken(message):
    return Report({}, [Breakage("load", message, TESTS)])


def faults(record, message, patch=b""):
    return "\n".join(build_faults(broken(message), record, patch, [SOURCE]))


@pytest.fixture
def of_types(record):
    """Its tests do not load before the fix, and there is no stub on which they would."""
    return replace(record, results=replace(record.results, before=(broken(IN_THE_TEST),)))


def test_a_type_error_in_a_test_is_its_verdict_only_where_the_tests_check_types(record, of_types):
    assert faults(of_types, IN_THE_TEST) == ""
    assert "does not build" in faults(record, IN_THE_TEST)
    with_stub = replace(of_types, results=replace(of_types.results, stub=record.results.before[0]))
    assert "does not build" in faults(with_stub, IN_THE_TEST)


def test_a_missing_name_is_named(of_types):
    material = of_types.material
    brief = material.brief.model_copy(update={"required_names": ("volume",)})
    feature = replace(of_types, material=material.model_copy(update={"brief": brief}))
    assert ("`volume`" in faults(feature, IN_THE_TEST), faults(feature, IN_THE_TEST, b"+def volume")) == (True, "")


@pytest.mark.parametrize(
    "error",
    [
        f"{SOURCE}:2:9 - error TS1005: no bracket",
        f'  File "/app/src/{SOURCE}", line 2\n    return (\nSyntaxError: no bracket',
        f"error[E0308]: no bracket\n --> {SOURCE}:2:9",
        "./__init__.py:2:9: no bracket",
    ],
)
def test_a_refusal_shows_the_patchs_own_errors_and_nothing_of_the_tests(of_types, error):
    told = faults(of_types, f"{IN_THE_TEST}{error}\n{IN_THE_TEST}")
    assert ("no bracket" in told, "91" in told, "test_shapes" in told) == (True, False, False)


def test_a_patch_that_is_wrong_for_no_input_is_not_taken_for_hard_coding():
    answer = {"reason": "It multiplies.", "edits": [{"path": SOURCE, "old": "+", "new": "*"}]}
    with pytest.raises(ValidationError, match="is the fix"):
        HardCoded.model_validate(answer)


def test_a_trial_with_no_partial_patch_opens():
    stored = '{"format_version": 1, "instruction": "a", "tests": "b", "reason": "c", "patch": "d", "scores": true}'
    trial = HardCoding.model_validate_json(stored)
    assert (trial.patch, trial.scores, trial.partial) == ("d", True, "")
