"""Keeping secrets out of results and transcripts, without changing how a case is judged."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import msgspec
from msgspec.structs import replace

from execfixtures.case import Case
from execfixtures.suite import cases_of
from execmatrix.harness.judges.case import judged_again
from execmatrix.harness.results import CaseResult, Exchange, Finding, ParticipantRun, Transcript
from execmatrix.protocol.messages import Implementation, Json
from execmatrix.support.secrets import Masker

_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


def mask_run(run: ParticipantRun, masker: Masker) -> None:
    """Mask a run that has been judged. Its certificate still verifies."""
    run.files = _with_masked_names(run.files, masker)
    if run.hello:
        who = run.hello.implementation
        masked = Implementation(masker.mask(who.id), masker.mask(who.version))
        run.hello = replace(run.hello, implementation=masked)
    cases, passes = cases_of(run.role), []
    for result in run.results:
        if result.outcome == "pass" and result.id in cases and run.seed is not None:
            passes.append(result)
        else:
            mask_result(result, masker)
    if passes and run.seed is not None:
        _PassMasker(masker, run.seed).mask(passes, cases)


def mask_result(result: CaseResult, masker: Masker) -> None:
    """Mask a result whose transcript need not pass again."""
    mask = masker.mask
    result.message = result.message and mask(result.message)
    result.known_failure = result.known_failure and mask(result.known_failure)
    result.stderr = mask(result.stderr)
    result.findings = [
        Finding(found.rule, mask(found.about), mask(found.expected), mask(found.got))
        for found in result.findings
    ]
    if result.transcript is None:
        return

    def rewrite(literal: str) -> str:
        return _masked_literal(literal, masker)

    transcript = _rewritten(result.transcript, rewrite)
    exchanges = [
        # In a chain, a request holds another participant's records.
        Exchange(_rewritten_value(exchange.request, rewrite), _masked_line(exchange.response, mask))
        for exchange in transcript.exchanges
    ]
    result.transcript = replace(transcript, exchanges=exchanges)


class _PassMasker:
    """A masker for a passing answer, which spares the strings that its case demands.

    These come from the suite, so they are no secret: a URL that is to be passed on unchanged, or a
    word of the contract that is also somebody's password.
    """

    def __init__(self, masker: Masker, seed: int) -> None:
        self._masked = cache(lambda literal: _masked_literal(literal, masker))
        self._seed = seed
        self._demanded: set[str] = set()

    def mask(self, results: Sequence[CaseResult], cases: Mapping[str, Case]) -> None:
        originals = [(result, result.transcript) for result in results if result.transcript]
        known = None
        # Some rules hold across cases, so what one case demands has to stay in all.
        while known != len(self._demanded):
            known = len(self._demanded)
            for result, transcript in originals:
                result.transcript = self._transcript(cases[result.id], transcript)

    def _transcript(self, case: Case, transcript: Transcript) -> Transcript:
        texts = [exchange.response for exchange in transcript.exchanges]
        texts.append(msgspec.json.encode(transcript.observed).decode())
        literals = {literal for text in texts for literal in _JSON_STRING.findall(text)}
        due = sorted(text for text in literals - self._demanded if self._masked(text) != text)
        waiting = [due] if due else []
        while waiting:
            group = waiting.pop()
            trial = self._without(set(group), transcript)
            if (again := judged_again(case, self._seed, trial)) and again.outcome == "pass":
                transcript = trial
            elif len(group) == 1:
                self._demanded.update(group)
            else:
                waiting += [group[::2], group[1::2]]
        return transcript

    def _without(self, literals: set[str], transcript: Transcript) -> Transcript:
        return _rewritten(transcript, lambda text: self._masked(text) if text in literals else text)


def _rewritten(transcript: Transcript, rewrite: Callable[[str], str]) -> Transcript:
    """With each JSON string of the answers and observations rewritten."""
    exchanges = [
        Exchange(exchange.request, _rewritten_text(exchange.response, rewrite))
        for exchange in transcript.exchanges
    ]
    return Transcript(transcript.folder, exchanges, _rewritten_value(transcript.observed, rewrite))


def _rewritten_text(text: str, rewrite: Callable[[str], str]) -> str:
    return _JSON_STRING.sub(lambda found: rewrite(found[0]), text) if _is_json(text) else text


def _rewritten_value(value: Json, rewrite: Callable[[str], str]) -> Json:
    text = _rewritten_text(msgspec.json.encode(value).decode(), rewrite)
    rewritten: Json = json.loads(text)
    return rewritten


def _masked_line(line: str, mask: Callable[[str], str]) -> str:
    return line if _is_json(line) else mask(line)


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _masked_literal(literal: str, masker: Masker) -> str:
    """A JSON string, however it is escaped. Without a secret it keeps its spelling."""
    text = json.loads(literal)
    return literal if (masked := masker.mask(text)) == text else json.dumps(masked)


def _with_masked_names(files: Mapping[str, str], masker: Masker) -> dict[str, str]:
    masked: dict[str, str] = {}
    for name, digest in files.items():
        shown = masker.mask(name)
        masked[f"{shown} ({len(masked)})" if shown in masked else shown] = digest
    return masked
