"""The builder of one attempt's records."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from execmatrix.contract.classification import NO_TOOL, Classification
from execmatrix.contract.records import Record, ResourceLimits, Subject, Tool
from execmatrix.contract.vocabulary import BEFORE_LAUNCH, ArtifactStatus
from execmatrix.formats.exit_codes import Failures
from execmatrix.producers.checks.check import Check
from execmatrix.producers.process.supervise import ProcessResult
from execmatrix.support.secrets import Masker

_OUTPUT_OPEN = "standard output was still open a second after the tool ended, so it has no digest"


def fresh_id() -> str:
    return os.urandom(12).hex()


def _joined(own: tuple[str, ...], added: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(own + added)) if own else added


class RecordBuilder:
    """The facts observed in one attempt. Each goes only on records that it is true of."""

    def __init__(self, check: Check, configuration: dict[str, Any]) -> None:
        self.check = check
        self.configuration = configuration
        self.tool = NO_TOOL
        self.input_digests: dict[str, str] = {}
        self.limitations = check.limitations
        self.result: ProcessResult | None = None
        self.failures = Failures()
        # The artifact statuses of the report's passes.
        self.passes: set[ArtifactStatus] = set()
        # A shell's script holds settings and options too.
        parts = [part.strip("'\";") for word in check.command for part in word.split()]
        self.mask = Masker([*check.command, *parts]).mask

    def check_record(self, classification: Classification, message: str | None = None) -> Record:
        """The record for the check as a whole."""
        check = self.check
        return classification.record(
            fresh_id(),
            check.subject,
            message and self.mask(message),
            required=check.required,
            tool=self.tool,
            input_digests=self.input_digests,
            configuration=self.configuration,
            artifact_status=check.artifact_status,
            **self._process_facts(self.limitations),
        )

    def _process_facts(self, limitations: tuple[str, ...]) -> dict[str, Any]:
        if self.result is None:
            return {"limitations": limitations}
        if self.result.output_digest is None:
            limitations += (_OUTPUT_OPEN,)
        return self.result.facts() | {"limitations": limitations, "resource_limits": self._limits()}

    def _limits(self) -> ResourceLimits:
        timeout = self.check.timeout
        return ResourceLimits(None if timeout is None else round(timeout * 1000, 6))

    def entries(self, records: Iterable[Record], keeps_kinds: bool = False) -> Iterator[Record]:
        """A report's records as the check's. The process's times and end are not an entry's."""
        check, limits, prefix = self.check, self._limits(), fresh_id()
        kind = None if keeps_kinds else check.subject.kind
        tools: dict[Tool, Tool] = {}
        named, tool = None, NO_TOOL
        for position, record in enumerate(records, 1):
            if record.outcome != "pass" or "attempt" in record.configuration:
                self.failures.add((record,))
            if record.outcome == "pass":
                self.passes.add(record.artifact_status)
            if record.tool is not named:
                named = record.tool
                tool = tools.get(named) or tools.setdefault(named, self._tool_of(named))
            is_real = record.artifact_status == "real"
            name, origin = record.subject.id, record.origin
            # An adapter does not know the check's name, so it calls the whole after the tool.
            is_for_check = (
                origin and not origin.locator and name == f"{record.tool.id or origin.format} run"
            )
            subject = Subject(
                check.subject.id if is_for_check else name,
                kind or record.subject.kind,
                check.subject.revision or record.subject.revision,
            )
            configuration = record.configuration | self.configuration
            if check.job and type(inner := record.configuration.get("job")) is str:
                configuration["job"] = f"{check.job}/{inner}"
            yield replace(
                record,
                result_id=f"{prefix}-{position}",
                subject=subject,
                required=record.required and check.required,
                tool=tool,
                input_digests=record.input_digests | self.input_digests,
                configuration=configuration,
                resource_limits=record.resource_limits
                if record.resource_limits.timeout_ms
                else limits,
                limitations=_joined(record.limitations, self.limitations),
                artifact_status=check.artifact_status if is_real else record.artifact_status,
            )

    def _tool_of(self, named: Tool) -> Tool:
        """Unless a profile knows it, what we launched may be a wrapper around the named tool."""
        if self.check.tool or named.id is None or (self.tool.version and not named.version):
            return replace(self.tool, version=self.tool.version or named.version)
        return named

    def sole_entry(self, record: Record) -> Record:
        """An entry that stands for the whole check, so that the process's facts are its own."""
        facts = self._process_facts(record.limitations) if record.stage not in BEFORE_LAUNCH else {}
        subject = replace(record.subject, id=self.check.subject.id)
        return replace(record, subject=subject, **facts)
