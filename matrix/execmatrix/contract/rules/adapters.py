"""What must hold between a report and the records that an adapter makes of it."""

from execmatrix.contract.rules.rule import Rule

_TABLE = "Take outcome, reason, stage and candidates from the format's published table."

EVERY_CHECK_RECORDED = Rule(
    "every-check-recorded",
    "Every check in a report yields a record.",
    "Read to the end, into nested groups, and keep checks that were skipped or share a name.",
)
NO_RECORD_WITHOUT_ENTRY = Rule(
    "no-record-without-entry",
    "A record stands for one check, one attempt or one sign of a broken run, and only once.",
    "Groups, totals, quoted output and packages without tests are no checks.",
)
BROKEN_RUN_RECORDED = Rule(
    "broken-run-recorded",
    "Every sign that the run broke or checked nothing yields a required record.",
    "Answer a damaged report with an unresolved record; check plans, counters and bail-outs.",
)
EVERY_ATTEMPT_RECORDED = Rule(
    "every-attempt-recorded",
    "Each attempt of a retried check is a record of its own, with the same subject.",
    "Keep the attempts that failed, also when a later one passed.",
)
EXIT_CODE_COUNTS = Rule(
    "exit-code-counts",
    "A non-zero exit code beside required records that all pass, skip or are unsupported adds "
    "one record with that exitCode: unresolved, contradictory.",
    "Some tools leave trouble out of the report. Add nothing if a failure explains the code.",
)
FAILURE_EXPLAINS_ONLY_ITSELF = Rule(
    "failure-explains-only-itself",
    "A failure explains exit code 1, but not a code from 124 on, nor pytest's other codes, and an "
    "attempt that was retried explains none. An unexplained code adds the same record.",
    "A user may tolerate the failure. The interrupt or crash beside it must still block.",
)
EVERY_BYTE_ACCOUNTED = Rule(
    "every-byte-accounted",
    "A block of zero bytes, or a report of another format in the same file, yields a required "
    "unresolved record. Log lines, and what a test's diagnostics quote, yield none.",
    "Read to the end of the file, and look at each line before you pass over it.",
)
URL_CREDENTIALS_MASKED = Rule(
    "url-credentials-masked",
    "No record holds the password of a URL that a report's message quotes, nor a part of it.",
    "Replace what stands between :// and @ with ***, before you shorten the message.",
)
OWN_WORDS_TRUSTED = Rule(
    "own-words-trusted",
    "A word that stands for one outcome yields that outcome, with the table's reason and stage.",
    _TABLE,
)
PASS_NEEDS_EVIDENCE = Rule(
    "pass-needs-evidence",
    "A pass needs positive evidence in the format's own terms.",
    "An entry with no failure in it is no pass if the report shows otherwise elsewhere.",
)
FIXED_MARKERS_REFINE = Rule(
    "fixed-markers-refine",
    "A tool's own fixed marker refines a word; a user's message that resembles one does not.",
    "Match the whole marker, in the place where the tool writes it.",
)
AMBIGUOUS_STAYS_OPEN = Rule(
    "ambiguous-stays-open",
    "A word that stands for several outcomes is unresolved, with exactly those candidates.",
    _TABLE,
)
UNKNOWN_WORD_UNRESOLVED = Rule(
    "unknown-word-unresolved",
    "A word or element that the format's table does not list is unresolved.",
    "Give it the reason unknown-value and all seven candidates.",
)
CONTRADICTION_UNRESOLVED = Rule(
    "contradiction-unresolved",
    "An entry with two different verdicts is unresolved.",
    "Do not let the first, the last or the worst verdict win.",
)
EXPECTED_FAILURE_OPTIONAL = Rule(
    "expected-failure-optional",
    "An expected failure is unresolved and not required; every other record is required.",
    "Only the report or the user can make a check optional.",
)
MEASUREMENT_NO_VERDICT = Rule(
    "measurement-no-verdict",
    "A measurement without a threshold is unresolved, inconclusive.",
    "A benchmark that ran says how fast, not whether that is fast enough.",
)
ANSWER_NEEDS_EXPECTATION = Rule(
    "answer-needs-expectation",
    "A solver's sat or unsat is a verdict only against the declared answer.",
    "Without expectAnswer nobody knows which of the two is the good one.",
)
GIVING_UP_NO_VERDICT = Rule(
    "giving-up-no-verdict",
    "Giving up, or a search cut short, is unresolved unless the tool names the cause.",
    "No error found is not the same as no error there.",
)
STOPPED_IS_NO_STATUS = Rule(
    "stopped-is-no-status",
    "A check that was stopped from outside is an invocation-error.",
    "Neither the code nor the tool was at fault, and no deadline passed.",
)
STATED_FACTS_KEPT = Rule(
    "stated-facts-kept",
    "A check's duration, its tool and that tool's version are kept as the report states them.",
    "Convert a duration to milliseconds without rounding it; a stated 0 stays 0.",
)
NO_UNSTATED_FACTS = Rule(
    "no-unstated-facts",
    "An adapted record holds no fact that its report does not state of that check, and no host "
    "name.",
    "Write null, or an empty list or map. A suite's time is not a check's time.",
)
SUBJECT_AS_NAMED = Rule(
    "subject-as-named",
    "A subject's id contains the check's name and is the same in every run; its kind is the "
    "format's, and its revision the one that the report or else the user gives.",
    "Leave positions, times and digests out of the id.",
)
ORIGIN_TRACEABLE = Rule(
    "origin-traceable",
    "origin names the format, the digest of the report's bytes and the entry's own word.",
    "Copy the word as it is written. Where the entry has none, write null.",
)
DERIVED_RESULT_IDS = Rule(
    "derived-result-ids",
    "Adapting twice gives the same records; another report or other options give other ids.",
    "Derive resultId from the report's digest, the entry's position and the options.",
)
ARTIFACT_STATUS_AS_STATED = Rule(
    "artifact-status-as-stated",
    "An adapted record is real, unless its report is declared or comes from a stand-in.",
    "A loop summary is synthetic, and a security finding from a fixture is test-only.",
)
