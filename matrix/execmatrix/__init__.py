"""One honest record for every check in CI.

Each name is imported on first use: every pytest run loads this package for its plugin.
"""

import re
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from execmatrix.consumers.claims.evidence import CitedResult as CitedResult
    from execmatrix.consumers.claims.manifest import export_manifest as export_manifest
    from execmatrix.consumers.claims.projection import Claim as Claim
    from execmatrix.consumers.claims.projection import ClaimState as ClaimState
    from execmatrix.consumers.claims.projection import Waiver as Waiver
    from execmatrix.consumers.claims.projection import load_claims as load_claims
    from execmatrix.consumers.claims.projection import project_claims as project_claims
    from execmatrix.consumers.gate.baseline import Baseline as Baseline
    from execmatrix.consumers.gate.baseline import write_baseline as write_baseline
    from execmatrix.consumers.gate.evaluate import gate as gate
    from execmatrix.consumers.gate.policy import Minimum as Minimum
    from execmatrix.consumers.gate.policy import Policy as Policy
    from execmatrix.consumers.gate.policy import Removal as Removal
    from execmatrix.consumers.gate.policy import Toleration as Toleration
    from execmatrix.consumers.gate.policy import load_policy as load_policy
    from execmatrix.consumers.gate.roster import Excuse as Excuse
    from execmatrix.consumers.gate.roster import Roster as Roster
    from execmatrix.consumers.gate.verdict import BaseChanges as BaseChanges
    from execmatrix.consumers.gate.verdict import Group as Group
    from execmatrix.consumers.gate.verdict import LostJob as LostJob
    from execmatrix.consumers.gate.verdict import Move as Move
    from execmatrix.consumers.gate.verdict import Place as Place
    from execmatrix.consumers.gate.verdict import Places as Places
    from execmatrix.consumers.gate.verdict import Shortfall as Shortfall
    from execmatrix.consumers.gate.verdict import Verdict as Verdict
    from execmatrix.consumers.pr.settle import Settlement as Settlement
    from execmatrix.consumers.pr.settle import load_settlement as load_settlement
    from execmatrix.consumers.pr.settle import pr_settle as pr_settle
    from execmatrix.consumers.pr.status import Readiness as Readiness
    from execmatrix.consumers.pr.status import Snapshot as Snapshot
    from execmatrix.consumers.pr.status import pr_status as pr_status
    from execmatrix.consumers.pr.threads import Comment as Comment
    from execmatrix.consumers.pr.threads import Resolution as Resolution
    from execmatrix.consumers.pr.threads import Thread as Thread
    from execmatrix.consumers.pr.threads import pr_resolve as pr_resolve
    from execmatrix.consumers.pr.threads import pr_threads as pr_threads
    from execmatrix.consumers.preview import Preview as Preview
    from execmatrix.consumers.preview import PreviewEntry as PreviewEntry
    from execmatrix.consumers.preview import preview as preview
    from execmatrix.consumers.summary.model import Section as Section
    from execmatrix.consumers.summary.model import Summary as Summary
    from execmatrix.consumers.summary.model import SummaryRow as SummaryRow
    from execmatrix.consumers.summary.model import summarise as summarise
    from execmatrix.consumers.task.ledger import Ledger as Ledger
    from execmatrix.consumers.task.model import Declaration as Declaration
    from execmatrix.consumers.task.model import Refusal as Refusal
    from execmatrix.consumers.task.model import Reply as Reply
    from execmatrix.consumers.task.model import Task as Task
    from execmatrix.consumers.task.model import TaskClaim as TaskClaim
    from execmatrix.consumers.task.model import TaskSnapshot as TaskSnapshot
    from execmatrix.consumers.task.model import ValidatorChange as ValidatorChange
    from execmatrix.consumers.task.model import ValidatorRun as ValidatorRun
    from execmatrix.consumers.task.requests import Validator as Validator
    from execmatrix.contract.compare import Difference as Difference
    from execmatrix.contract.compare import compare as compare
    from execmatrix.contract.io.writer import write_records as write_records
    from execmatrix.contract.records import ExecutionResult as ExecutionResult
    from execmatrix.contract.records import InvocationError as InvocationError
    from execmatrix.contract.records import Origin as Origin
    from execmatrix.contract.records import Producer as Producer
    from execmatrix.contract.records import Reason as Reason
    from execmatrix.contract.records import Record as Record
    from execmatrix.contract.records import RecordBase as RecordBase
    from execmatrix.contract.records import ResourceLimits as ResourceLimits
    from execmatrix.contract.records import Subject as Subject
    from execmatrix.contract.records import Tool as Tool
    from execmatrix.contract.records import Unresolved as Unresolved
    from execmatrix.contract.records import as_json as as_json
    from execmatrix.contract.rules.rule import Rule as Rule
    from execmatrix.contract.validate import validate as validate
    from execmatrix.contract.violation import Violation as Violation
    from execmatrix.contract.vocabulary import ArtifactStatus as ArtifactStatus
    from execmatrix.contract.vocabulary import Candidate as Candidate
    from execmatrix.contract.vocabulary import Kind as Kind
    from execmatrix.contract.vocabulary import Outcome as Outcome
    from execmatrix.contract.vocabulary import ReasonCode as ReasonCode
    from execmatrix.contract.vocabulary import Stage as Stage
    from execmatrix.contract.vocabulary import Status as Status
    from execmatrix.formats.base.source import AdaptOptions as AdaptOptions
    from execmatrix.formats.inputs.reader import Adapted as Adapted
    from execmatrix.formats.inputs.reader import adapt as adapt
    from execmatrix.formats.inventory import InventoryRow as InventoryRow
    from execmatrix.formats.inventory import inventory as inventory
    from execmatrix.formats.registry import export as export
    from execmatrix.harness.audit.results import Audit as Audit
    from execmatrix.harness.audit.results import AuditFinding as AuditFinding
    from execmatrix.harness.audit.results import Cell as Cell
    from execmatrix.harness.audit.run import audit as audit
    from execmatrix.harness.cases.fixtures import Drift as Drift
    from execmatrix.harness.cases.fixtures import GeneratedFiles as GeneratedFiles
    from execmatrix.harness.cases.fixtures import check_fixtures as check_fixtures
    from execmatrix.harness.cases.fixtures import generate_fixtures as generate_fixtures
    from execmatrix.harness.certificate.statement import TranscriptHeader as TranscriptHeader
    from execmatrix.harness.certificate.verify import Verification as Verification
    from execmatrix.harness.certificate.verify import verify as verify
    from execmatrix.harness.certify import certify as certify
    from execmatrix.harness.matrix import conformance as conformance
    from execmatrix.harness.reports.merge import Changes as Changes
    from execmatrix.harness.reports.merge import compare_reports as compare_reports
    from execmatrix.harness.reports.merge import merge_reports as merge_reports
    from execmatrix.harness.results import CaseResult as CaseResult
    from execmatrix.harness.results import Exchange as Exchange
    from execmatrix.harness.results import Finding as Finding
    from execmatrix.harness.results import Hop as Hop
    from execmatrix.harness.results import ParticipantRun as ParticipantRun
    from execmatrix.harness.results import PlantedConversion as PlantedConversion
    from execmatrix.harness.results import Report as Report
    from execmatrix.harness.results import SuiteVersion as SuiteVersion
    from execmatrix.harness.results import Transcript as Transcript
    from execmatrix.producers.run import CheckOptions as CheckOptions
    from execmatrix.producers.run import run as run
    from execmatrix.producers.run import run_checks as run_checks
    from execmatrix.protocol.messages import HelloAnswer as HelloAnswer
    from execmatrix.protocol.messages import Implementation as Implementation
    from execmatrix.support.errors import ExecmatrixError as ExecmatrixError
    from execmatrix.support.errors import InputError as InputError
    from execmatrix.support.files import StrPath as StrPath


@cache
def _modules() -> dict[str, str]:
    """The module of each exported name, read from the one list above."""
    source = Path(__file__).read_text("utf-8")
    return {name: module for module, name in re.findall(r"from (\S+) import \W*(\w+) as ", source)}


if not TYPE_CHECKING:  # So that a type checker still reports a name that does not exist.

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return list(_modules())
        if name.startswith("_") or name not in _modules():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_modules()[name]), name)

    def __dir__() -> list[str]:
        return list(_modules())
