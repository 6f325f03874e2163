"""Turns text into a policy, or says what is wrong with it and on which line."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from core.documents.findings import Finding, Problem, Refused, dotted
from core.documents.reading import DocumentError, Location, YamlDocument, decode_text, load_json, read_yaml
from policies.config.engine.forcing import MOST_BYTES, size_in_bytes
from policies.config.engine.limits import FORCED, clashes
from policies.config.engine.merging import Config, value_at
from policies.config.engine.pod_schema import HOST_PATH, POD_SPEC, VARIABLE
from policies.config.engine.schema import DEVICE_TYPES, POLICY, STORAGE
from policies.config.engine.shapes import MOST_PROBLEMS, all_of, distinct, list_of, plain_json
from policies.config.engine.strategic import mount_point

EMPTY = "The policy is empty. Write constraints or invariant_config, or delete the policy."


@dataclass(frozen=True)
class Document:
    # Plain JSON, exactly as it was saved.
    data: Config
    written: YamlDocument = field(default_factory=YamlDocument, compare=False, repr=False)

    def finding(self, at: Location, text: str) -> Finding:
        return Finding(f"{dotted(at) or 'The policy'} {text}", self.written.line(*at), dotted(at))

    def refuse(self, problems: Iterable[Problem]) -> None:
        """Raises if there are any."""
        if findings := [self.finding(*problem) for problem in islice(problems, MOST_PROBLEMS)]:
            raise Refused(sorted(findings, key=lambda finding: finding.line or 0))


def read_policy(text: str | bytes) -> Document:
    try:
        written = _parse(decode_text(text) if isinstance(text, bytes) else text)
    except DocumentError as error:
        raise Refused([Finding(error.problem, error.line)]) from None
    return _checked(written)


def check_storage(data: Any) -> None:
    """A workspace's default `checkpoint_storage`. None stands for no default."""
    if data is not None:
        Document({}).refuse(all_of(plain_json, STORAGE)(data, ("checkpoint_storage",)))


def _parse(text: str) -> YamlDocument:
    if comment := re.match(r"\ufeff?\s*(\{\s*)?/[/*]", text):
        raise DocumentError("JSON has no comments. Remove this one, or use YAML.", comment[0].count("\n") + 1)
    if not re.match(r'\ufeff?\s*\{\s*"', text):
        return _only_document(text)
    written = YamlDocument(load_json(text))
    # Nearly all JSON is YAML too, and that reader knows the lines.
    with suppress(DocumentError):
        written.lines = _only_document(text.replace("\t", " ")).lines
    return written


def _only_document(text: str) -> YamlDocument:
    documents = read_yaml(text) if text.strip() else []
    if len(documents) > 1:
        raise DocumentError("A second YAML document starts here, and a policy is one.", documents[1].line())
    return documents[0] if documents else YamlDocument()


def _checked(written: YamlDocument) -> Document:
    if written.value is None:
        raise Refused([Finding(EMPTY)])
    Document({}, written).refuse(all_of(plain_json, POLICY, _makes_sense)(written.value, ()))
    # A copy, in which no two places share what an alias named.
    return Document(json.loads(json.dumps(written.value)), written)


def _makes_sense(policy: Config, _: Location) -> Iterator[Problem]:
    for where, value, most in clashes(policy, policy):
        needed = "at most" if where[-1] == "slots_per_trial" else "equal to"
        yield where, f"is {value}, and must be {needed} this policy's own limit of {most}."

    if size_in_bytes(value_at(policy, *FORCED, "shm_size") or 0) > MOST_BYTES:
        yield (*FORCED, "shm_size"), "must be at most 1 PiB."

    at: Location = ("invariant_config", "bind_mounts")
    mounts = value_at(policy, *at) or []
    yield from distinct("container_path", mount_point)(mounts, at)
    for index, mount in enumerate(mounts):
        yield from HOST_PATH(mount["host_path"], (*at, index, "host_path"))
        if mount_point(mount["container_path"]) == "/":
            yield (*at, index, "container_path"), "must not be the container's root."

    at = ("invariant_config", "environment", "environment_variables")
    for where in (at, *((*at, device) for device in DEVICE_TYPES)):
        if isinstance(variables := value_at(policy, *where), list):
            yield from list_of(VARIABLE)(variables, where)

    at = ("invariant_config", "environment", "pod_spec")
    yield from POD_SPEC(value_at(policy, *at) or {}, at)
