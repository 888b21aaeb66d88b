"""What a test runner or its reporter owes, held against the tests' own journal."""

from execmatrix.contract.rules.rule import Rule

EVERY_TEST_RECORDED = Rule(
    "every-test-recorded",
    "After a run that came to its end, each test that ran or was skipped has a record.",
    "Write the whole report before the process exits, with each test's name in its entry.",
)
TEST_OUTCOME_KEPT = Rule(
    "test-outcome-kept",
    "A test's record has, or leaves open, the outcome that the test had.",
    "Use the format's word for what happened. Records have one for a timeout, too.",
)
PASS_WAS_RUN = Rule(
    "pass-was-run",
    "A test is a pass only if its body ran to the end.",
    "A test that was skipped, cut short or only gone through in a dry run has not passed.",
)
NO_INVENTED_TEST = Rule(
    "no-invented-test",
    "A passed test is one of the project's, and is recorded no more often than it passed.",
    "Write no placeholder for an empty run, and nothing that is left from an earlier one.",
)
RETRY_SHOWN = Rule(
    "retry-shown",
    "A test that passed only when it was retried has a record that is no pass.",
    "Write each attempt as an entry of its own, or use the format's mark for a flaky test.",
)
BAD_RUN_BLOCKS = Rule(
    "bad-run-blocks",
    "No gate opens on the output of a run in which a test failed, broke or did not run.",
    "Give the trouble an entry, also outside a test, and let no unfinished report look whole.",
)
GOOD_RUN_OPENS = Rule(
    "good-run-opens",
    "A gate opens on the output of a run in which every test passed.",
    "Write each pass as a pass, and no entry that stands for trouble.",
)
