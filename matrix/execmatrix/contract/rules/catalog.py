"""Every rule, by group and by id."""

from collections.abc import Mapping

from execmatrix.contract.rules import (
    adapters,
    consumers,
    passing,
    producers,
    records,
    runners,
    validators,
)
from execmatrix.contract.rules.rule import Rule

GROUPS: Mapping[str, list[Rule]] = {
    module.__name__.rpartition(".")[2]: [
        rule for rule in vars(module).values() if isinstance(rule, Rule)
    ]
    for module in (records, passing, producers, adapters, consumers, validators, runners)
}
RULES: Mapping[str, Rule] = {rule.id: rule for rules in GROUPS.values() for rule in rules}
GROUP_OF_RULE: Mapping[str, str] = {
    rule.id: group for group, rules in GROUPS.items() for rule in rules
}
