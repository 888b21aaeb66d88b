"""One honest record for every check in CI.

Each name is imported on first use: every pytest run loads this package for its plugin.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from execmatrix.consumers.claims.manifest import export_manifest as export_manifest
    from execmatrix.consumers.claims.projection import load_claims as load_claims
    from execmatrix.consumers.claims.projection import project_claims as project_claims
    from execmatrix.consumers.gate.baseline import write_baseline as write_baseline
    from execmatrix.consumers.gate.evaluate import gate as gate
    from execmatrix.consumers.gate.policy import load_policy as load_policy
    from execmatrix.consumers.pr.settle import load_settlement as load_settlement
    from execmatrix.consumers.pr.settle import pr_settle as pr_settle
    from execmatrix.consumers.pr.status import pr_status as pr_status
    from execmatrix.consumers.pr.threads import pr_resolve as pr_resolve
    from execmatrix.consumers.pr.threads import pr_threads as pr_threads
    from execmatrix.consumers.preview import preview as preview
    from execmatrix.consumers.summary.model import summarise as summarise
    from execmatrix.consumers.task.ledger import Ledger as Ledger
    from execmatrix.consumers.task.model import Refusal as Refusal
    from execmatrix.consumers.task.requests import Validator as Validator
    from execmatrix.contract.compare import compare as compare
    from execmatrix.contract.io.writer import write_records as write_records
    from execmatrix.contract.records import ExecutionResult as ExecutionResult
    from execmatrix.contract.records import InvocationError as InvocationError
    from execmatrix.contract.records import Record as Record
    from execmatrix.contract.records import Unresolved as Unresolved
    from execmatrix.contract.records import as_json as as_json
    from execmatrix.contract.validate import validate as validate
    from execmatrix.formats.inputs.reader import adapt as adapt
    from execmatrix.formats.inventory import inventory as inventory
    from execmatrix.formats.registry import export as export
    from execmatrix.harness.audit.run import audit as audit
    from execmatrix.harness.cases.fixtures import check_fixtures as check_fixtures
    from execmatrix.harness.cases.fixtures import generate_fixtures as generate_fixtures
    from execmatrix.harness.certificate.verify import verify as verify
    from execmatrix.harness.certify import certify as certify
    from execmatrix.harness.matrix import conformance as conformance
    from execmatrix.harness.reports.merge import compare_reports as compare_reports
    from execmatrix.harness.reports.merge import merge_reports as merge_reports
    from execmatrix.producers.run import run as run
    from execmatrix.producers.run import run_checks as run_checks
    from execmatrix.support.errors import ExecmatrixError as ExecmatrixError
    from execmatrix.support.errors import InputError as InputError

_NAMES_BY_MODULE = {
    "consumers.gate.baseline": ["write_baseline"],
    "consumers.claims.projection": ["project_claims", "load_claims"],
    "consumers.gate.evaluate": ["gate"],
    "consumers.claims.manifest": ["export_manifest"],
    "consumers.gate.policy": ["load_policy"],
    "consumers.pr.status": ["pr_status"],
    "consumers.pr.threads": ["pr_resolve", "pr_threads"],
    "consumers.pr.settle": ["load_settlement", "pr_settle"],
    "consumers.preview": ["preview"],
    "consumers.summary.model": ["summarise"],
    "consumers.task.ledger": ["Ledger"],
    "consumers.task.model": ["Refusal"],
    "consumers.task.requests": ["Validator"],
    "contract.records": ["as_json", "ExecutionResult", "InvocationError", "Record", "Unresolved"],
    "contract.compare": ["compare"],
    "contract.validate": ["validate"],
    "contract.io.writer": ["write_records"],
    "formats.registry": ["export"],
    "formats.inputs.reader": ["adapt"],
    "formats.inventory": ["inventory"],
    "harness.audit.run": ["audit"],
    "harness.certify": ["certify"],
    "harness.cases.fixtures": ["check_fixtures", "generate_fixtures"],
    "harness.matrix": ["conformance"],
    "harness.reports.merge": ["compare_reports", "merge_reports"],
    "harness.certificate.verify": ["verify"],
    "producers.run": ["run", "run_checks"],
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
