"""The consumer role."""

import msgspec

from execmatrix.consumers.claims.projection import Claim, project_claims
from execmatrix.consumers.gate.evaluate import gate
from execmatrix.consumers.gate.policy import Minimum, Policy, Toleration
from execmatrix.contract.records import Record, as_json
from execmatrix.contract.validate import parse_records
from execmatrix.protocol import messages

FORMATS = ()
CAPABILITIES = ("claims", "revision", "policy")


def answer(request: messages.Consume) -> messages.ConsumeAnswer:
    records = records_of(request)
    verdict = gate(
        records,
        expect=request.expected,
        revision=request.revision,
        policy=_policy(request.policy) if request.policy else None,
        today=request.today,
    )
    claims = claims_of(request)
    states = project_claims(records, claims, revision=request.revision, today=request.today)
    return messages.ConsumeAnswer(
        verdict.word,
        list(map(as_json, records)),
        {str(outcome): count for outcome, count in verdict.counts.items()},
        [messages.ClaimAnswer(claim.id, claim.state) for claim in states],
    )


def records_of(request: messages.Consume) -> list[Record]:
    return parse_records(msgspec.json.encode(request.records), "records")


def claims_of(request: messages.Consume) -> list[Claim]:
    return msgspec.convert(request.claims, list[Claim], from_attributes=True)


def _policy(policy: messages.Policy) -> Policy:
    return Policy(
        tolerate=[
            Toleration(
                entry.outcome, entry.subject, entry.message, entry.reason_code, entry.expires
            )
            for entry in policy.tolerate
        ],
        optional=policy.optional,
        minimum=[Minimum(entry.passes, entry.subject) for entry in policy.minimum],
        flaky=policy.flaky,
    )
