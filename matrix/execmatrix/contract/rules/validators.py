"""What a validator owes besides naming each broken rule."""

from execmatrix.contract.rules.rule import Rule

MAX_FURTHER_RULES = 5

ACCEPTS_VALID = Rule(
    "accepts-valid",
    "A validator names no rule for a valid file, or for records that were passed on faithfully.",
    "Compare JSON values and instants, not their spelling, and check only what the rules say.",
)
NO_BLANKET_REJECTION = Rule(
    "no-blanket-rejection",
    f"Besides the rules that are broken, a validator names at most {MAX_FURTHER_RULES} others.",
    "Pick the record's schema by its schemaVersion, and report the faults under that one only.",
)
