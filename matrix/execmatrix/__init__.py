"""One honest record for every check in CI.

Each name is imported on first use: every pytest run loads this package for its plugin.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from execmatrix.consumers.baseline_file import write_baseline as write_baseline
    from execmatrix.consumers.claims import project_claims as project_claims
    from execmatrix.consumers.claims_file import load_claims as load_claims
    from execmatrix.consumers.gating import gate as gate
    from execmatrix.consumers.manifest import export_manifest as export_manifest
    from execmatrix.consumers.policy import load_policy as load_policy
    from execmatrix.consumers.pr.readiness import pr_status as pr_status
    from execmatrix.consumers.pr.resolving import pr_resolve as pr_resolve
    from execmatrix.consumers.pr.settling import load_settlement as load_settlement
    from execmatrix.consumers.pr.settling import pr_settle as pr_settle
    from execmatrix.consumers.pr.threads import pr_threads as pr_threads
    from execmatrix.consumers.preview import preview as preview
    from execmatrix.consumers.summary import summarise as summarise
    from execmatrix.consumers.task.ledger import Ledger as Ledger
    from execmatrix.consumers.task.model import Refusal as Refusal
    from execmatrix.consumers.task.requests import Validator as Validator
    from execmatrix.contract.codec import as_json as as_json
    from execmatrix.contract.comparison import compare as compare
    from execmatrix.contract.records import ExecutionResult as ExecutionResult
    from execmatrix.contract.records import InvocationError as InvocationError
    from execmatrix.contract.records import Record as Record
    from execmatrix.contract.records import Unresolved as Unresolved
    from execmatrix.contract.validation import validate as validate
    from execmatrix.contract.writing import write_records as write_records
    from execmatrix.formats.exporting import export as export
    from execmatrix.formats.inputs import adapt as adapt
    from execmatrix.formats.inventory import inventory as inventory
    from execmatrix.harness.audit.auditing import audit as audit
    from execmatrix.harness.certification import certify as certify
    from execmatrix.harness.fixtures import check_fixtures as check_fixtures
    from execmatrix.harness.fixtures import generate_fixtures as generate_fixtures
    from execmatrix.harness.matrix import conformance as conformance
    from execmatrix.harness.reports.changes import compare_reports as compare_reports
    from execmatrix.harness.reports.merging import merge_reports as merge_reports
    from execmatrix.harness.verification import verify as verify
    from execmatrix.producers.running import run as run
    from execmatrix.producers.running import run_checks as run_checks
    from execmatrix.support.errors import ExecmatrixError as ExecmatrixError
    from execmatrix.support.errors import InputError as InputError

_NAMES_BY_MODULE = {
    "producers.running": ["run", "run_checks"],
    "formats.inputs": ["adapt"],
    "formats.exporting": ["export"],
    "formats.inventory": ["inventory"],
    "contract.records": ["ExecutionResult", "InvocationError", "Unresolved", "Record"],
    "contract.codec": ["as_json"],
    "contract.validation": ["validate"],
    "contract.comparison": ["compare"],
    "contract.writing": ["write_records"],
    "consumers.gating": ["gate"],
    "consumers.policy": ["load_policy"],
    "consumers.baseline_file": ["write_baseline"],
    "consumers.summary": ["summarise"],
    "consumers.claims": ["project_claims"],
    "consumers.claims_file": ["load_claims"],
    "consumers.manifest": ["export_manifest"],
    "consumers.preview": ["preview"],
    "harness.matrix": ["conformance"],
    "harness.certification": ["certify"],
    "harness.verification": ["verify"],
    "harness.reports.merging": ["merge_reports"],
    "harness.reports.changes": ["compare_reports"],
    "harness.audit.auditing": ["audit"],
    "harness.fixtures": ["generate_fixtures", "check_fixtures"],
    "consumers.pr.readiness": ["pr_status"],
    "consumers.pr.threads": ["pr_threads"],
    "consumers.pr.settling": ["pr_settle", "load_settlement"],
    "consumers.pr.resolving": ["pr_resolve"],
    "consumers.task.ledger": ["Ledger"],
    "consumers.task.requests": ["Validator"],
    "consumers.task.model": ["Refusal"],
    "support.errors": ["ExecmatrixError", "InputError"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if not TYPE_CHECKING:  # So that a type checker still reports a name that does not exist.
    __all__ = list(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
