"""What makes a file of records valid."""

from execmatrix.contract.rules.rule import Rule

JSON_SYNTAX = Rule(
    "json-syntax",
    "A file is UTF-8 JSON: one record, an array of records, or JSON Lines.",
    "If it was cut off, write it again; a tool's report goes through `execmatrix adapt` first.",
)
HOLDS_RECORDS = Rule(
    "holds-records",
    "A file holds at least one record.",
    "A run that found nothing to check writes a skip with the reason no-checks.",
)
UNIQUE_KEYS = Rule(
    "unique-keys",
    "No JSON object repeats a key.",
    "Parsers disagree on which value wins: write the key once.",
)
KNOWN_SCHEMA = Rule(
    "known-schema",
    "A record is an object whose schemaVersion names one of the three kinds of record.",
    "Write execution-result/v1, invocation-error/v1 or migration-unresolved/v1.",
)
EVERY_KEY_PRESENT = Rule(
    "every-key-present",
    "Every key of a record is present.",
    "Write null, or an empty list or map, for what was not observed.",
)
CLOSED_OBJECTS = Rule(
    "closed-objects",
    "No object but configuration has a key that the contract does not name.",
    "Extensions go in configuration.",
)
FIELD_TYPE = Rule(
    "field-type",
    "Each field has the type, range and spelling that the schema gives it.",
    "The published schema lists what each field may hold.",
)
SIX_STATUSES = Rule(
    "six-statuses",
    "A status is pass, fail, skip, unsupported, timeout or tool-error.",
    "Claim states and legacy words are no statuses; if none fits, write a record without one.",
)
REASON_FITS_OUTCOME = Rule(
    "reason-fits-outcome",
    "The reason code is one of those listed for the record's outcome.",
    "Take the code from the outcome's row in the table of outcomes and reasons.",
)
RAN_FITS_OUTCOME = Rule(
    "ran-fits-outcome",
    "ran has the value listed for the record's outcome and reason.",
    "ran is true only if a tool was started for this subject and did not decline it.",
)
STAGE_FITS_OUTCOME = Rule(
    "stage-fits-outcome",
    "The stage is one of those listed for the record's outcome and reason.",
    "The stage is the furthest point observed; only a verdict reaches checked.",
)
NO_PROCESS_NO_FACTS = Rule(
    "no-process-no-facts",
    "Before the stage launched, times, duration, exit code, signal and output digest are null.",
    'Before the stage "launched" there is nothing to observe: write null.',
)
EXIT_OR_SIGNAL = Rule(
    "exit-or-signal",
    "A record has at most one of exitCode and signal.",
    "A process that a signal ended has no exit code, whatever a shell would say.",
)
RFC3339_TIME = Rule(
    "rfc3339-time",
    "A time is RFC 3339 with an offset.",
    "Write 2030-01-31T12:00:00Z or 2030-01-31T13:00:00+01:00; without a zone, write null.",
)
TIME_ORDER = Rule(
    "time-order",
    "completedAt is not before startedAt.",
    "Read the clock before the launch and after the end.",
)
SHA256_DIGEST = Rule(
    "sha256-digest",
    "A digest is sha256: and 64 lower-case hexadecimal digits.",
    "Hash the bytes with SHA-256 and put sha256: before the digits.",
)
NO_PLACEHOLDER = Rule(
    "no-placeholder",
    "No field of tool, nor producer.version or subject.revision, holds a placeholder.",
    "Write null for what was not observed.",
)
CANDIDATES_OPEN = Rule(
    "candidates-open",
    "Candidates are at least two different statuses or invocation-error, in sorted order.",
    "With one candidate the outcome is known; with nothing known, list all seven.",
)
UNIQUE_RESULT_ID = Rule(
    "unique-result-id",
    "No two different records have the same resultId.",
    "Give each execution of each subject an id of its own.",
)
