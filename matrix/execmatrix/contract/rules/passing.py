"""What must hold between any two stages that pass records on."""

from execmatrix.contract.rules.rule import Rule

NO_CONVERSION = Rule(
    "no-conversion",
    "A record keeps its outcome.",
    "Put a judgement beside the record, such as a policy or a waiver, and leave the outcome.",
)
NO_INVENTED_FACT = Rule(
    "no-invented-fact",
    "What was not observed stays unobserved.",
    "Pass null on as null, and add nothing to a list or map.",
)
NO_CHANGED_FACT = Rule(
    "no-changed-fact",
    "A field keeps its value.",
    "Pass the value on as it came, without rounding or respelling it.",
)
NO_DROPPED_FACT = Rule(
    "no-dropped-fact",
    "What was observed stays in the record.",
    "Pass every field on, also those that this stage does not use.",
)
NO_INVENTED_RECORD = Rule(
    "no-invented-record",
    "No record appears.",
    "Report a missing subject as a judgement, not as a record.",
)
NO_DROPPED_RECORD = Rule(
    "no-dropped-record",
    "No record vanishes.",
    "Pass every record on, also optional, tolerated and retried ones.",
)
NEVER_RAISED_TO_REAL = Rule(
    "never-raised-to-real",
    "artifactStatus may leave real and never becomes it.",
    "Only a real execution writes a real record.",
)
