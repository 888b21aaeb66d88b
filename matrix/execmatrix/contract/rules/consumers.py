"""How gates, counts and claims follow from records."""

from execmatrix.contract.rules.rule import Rule

# Consumers know these limitations by their words.
DIRTY_TREE = "tracked files differed from this revision when the check began"
EDITED_TREE = "tracked files differed from this revision when the check ended"
# This key of `configuration` marks an optional failure that only repeats those of required tests.
EXPLAINED = "explainedByTests"
# This one marks the record of a command or environment whose tests have records of their own.
RAN_TESTS = "ranTests"
# And this one a skip of a subtest, which says nothing of the rest of its test.
SUBTEST = "subtest"

GATE_OPENS = Rule(
    "gate-opens",
    "A gate is satisfied when no rule blocks it.",
    "Block only for a cause that the contract names; claims and facts such as exit codes are none.",
)
NEEDS_REQUIRED_RECORD = Rule(
    "needs-required-record",
    "A gate without a required record is blocked.",
    "Nothing to object to is not a pass: test for the empty list first.",
)
ONLY_PASS_SATISFIES = Rule(
    "only-pass-satisfies",
    "A required record with any outcome but pass blocks the gate.",
    "Look for pass, not for the absence of fail.",
)
ONLY_REAL_SATISFIES = Rule(
    "only-real-satisfies",
    "A required pass that is synthetic or test-only blocks the gate.",
    "Check artifactStatus as well as the status.",
)
OPTIONAL_NEVER_BLOCKS = Rule(
    "optional-never-blocks",
    "A record that is not required does not block the gate.",
    "Count it and pass it on, but leave it out of the verdict.",
)
EXPECTED_IS_PRESENT = Rule(
    "expected-is-present",
    "An expected subject without a record blocks the gate.",
    "Compare whole subject ids, letter for letter.",
)
EXPECTED_IS_REQUIRED = Rule(
    "expected-is-required",
    "The records of an expected subject count as required.",
    "Treat them as required in the verdict, and leave their required field as it is.",
)
PASS_CANCELS_NOTHING = Rule(
    "pass-cancels-nothing",
    "A pass does not cancel another record of the same subject.",
    "Judge every record, not the last or best one of each subject.",
)
REVISION_MATCHES = Rule(
    "revision-matches",
    "If a revision is demanded, a required record for another one, or for none, blocks the gate.",
    "A null revision matches nothing.",
)
EDITED_TREE_IS_NO_REVISION = Rule(
    "edited-tree-is-no-revision",
    "A record from a tree with edited tracked files is no evidence for a demanded revision.",
    f"Look for two limitations: {DIRTY_TREE}, and {EDITED_TREE}.",
)
POLICY_APPLIES = Rule(
    "policy-applies",
    "A record that the policy tolerates, or makes optional, does not block the gate.",
    "In a pattern only * is special, and an entry holds through the day on which it expires.",
)
POLICY_COVERS_ONLY_NAMED = Rule(
    "policy-covers-only-named",
    "A policy covers only the outcomes, subjects, messages and reasons that it names.",
    "One entry must fit in all its parts, and a pattern must fit the whole text.",
)
NO_CHECKS_NEEDS_NAMING = Rule(
    "no-checks-needs-naming",
    "Tolerating skip does not cover no-checks unless it names that reason.",
    "A tool that found nothing to check is usually misconfigured.",
)
TOLERATION_EXPIRES = Rule(
    "toleration-expires",
    "An expired entry of a policy tolerates nothing.",
    "Compare its date with the request's today, not with the clock.",
)
NEEDS_REAL_PASS = Rule(
    "needs-real-pass",
    "Whatever a policy tolerates, a gate without a real pass is blocked.",
    "A run in which everything was tolerated has shown nothing.",
)
MINIMUM_PASSES = Rule(
    "minimum-passes",
    "A gate is blocked if fewer subjects have a real pass than the policy's minimum.",
    "Count different subjects that fit the pattern, not records.",
)
FLAKY_NEEDS_LATER_PASS = Rule(
    "flaky-needs-later-pass",
    "A failed entry is tolerated as flaky only if a later attempt of its subject is a real pass.",
    "An earlier pass, or another subject's, does not excuse a failure.",
)
FLAKY_CHECK_NEEDS_WHOLE_PASS = Rule(
    "flaky-check-needs-whole-pass",
    "Other subjects' passes excuse only an attempt's sole record, and only if a later attempt of"
    " its series wholly passed.",
    "Compare configuration.series, and look at every record of both attempts.",
)
EIGHT_COUNTS = Rule(
    "eight-counts",
    "Each of the eight outcomes, and nothing else, has the count of its own records.",
    "Count optional, tolerated and synthetic records too, under their true outcome, and write 0.",
)
DUPLICATES_COUNT_ONCE = Rule(
    "duplicates-count-once",
    "Identical duplicates count once.",
    "Tell records apart by resultId, not by subject.",
)
EVERY_CLAIM_ANSWERED = Rule(
    "every-claim-answered",
    "Each claim gets exactly one state, and no other claim appears.",
    "List unresolved claims too.",
)
EVIDENCE_IS_PRESENT = Rule(
    "evidence-is-present",
    "A claim is unresolved unless it names evidence and each piece has a record.",
    "A piece is a whole subject id in which only * is special.",
)
EVIDENCE_IS_REAL_PASS = Rule(
    "evidence-is-real-pass",
    "A claim is unresolved unless all records of its evidence are real passes.",
    "That goes for optional and tolerated records too.",
)
EVIDENCE_FITS_REVISION = Rule(
    "evidence-fits-revision",
    "A claim is unresolved if its evidence is not for the demanded revision.",
    "A null revision matches nothing.",
)
ASSUMPTIONS_ACCEPTED = Rule(
    "assumptions-accepted",
    "A claim is unresolved if its evidence rests on an assumption that it does not accept.",
    "Each assumption of each record must be in the claim's list.",
)
STATE_FROM_KIND = Rule(
    "state-from-kind",
    "A claim with sound evidence has the weakest state that the subjects' kinds give.",
    "Names say nothing; the kind other, or runtime-control beside another kind, gives no state.",
)
WAIVER_REPLACES_UNRESOLVED = Rule(
    "waiver-replaces-unresolved",
    "A waiver replaces the state unresolved, and no other.",
    "Find the state first, and look at the waiver only if it is unresolved.",
)
WAIVER_EXPIRES = Rule(
    "waiver-expires",
    "An expired waiver replaces nothing.",
    "Compare its date with the request's today, not with the clock.",
)
WAIVER_SATISFIES_NOTHING = Rule(
    "waiver-satisfies-nothing",
    "A waiver does not open a gate.",
    "Reach the verdict without looking at the claims.",
)
