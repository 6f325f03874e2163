"""Adds to each operation of the OpenAPI document the errors that it may answer with."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent

_TEXT = {"type": "string"}
_BY_FIELD = {"type": "object", "minProperties": 1, "additionalProperties": {"type": "array", "items": _TEXT}}
_DETAIL = {"type": "object", "properties": {"detail": _TEXT}, "required": ["detail"]}
_ERRORS = {
    400: ("BadInput", "Messages by field, or under `non_field_errors`. Nothing was saved."),
    401: ("NoValidToken", "The token is missing, unknown, revoked or expired."),
    403: ("NotAllowed", "The token or its user's role does not allow this."),
    404: ("NotFound", "It is missing, or in a workspace that is not the caller's."),
    409: ("Conflict", "It conflicts with the present state."),
    415: ("OtherMediaType", "The body's Content-Type is not one that this route takes."),
    429: ("TooManyAttempts", "Too many wrong passwords. `Retry-After` gives the seconds to wait."),
    503: ("Unreachable", "A cluster, its Prometheus or the database did not answer."),
}


class PortalSchema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            statuses = [400, 401, 403, 404, 409, 503, *getattr(self.view, "other_errors", ())]
            statuses += [415] if self.method in ("POST", "PUT", "PATCH") else []
            operation["responses"] |= {str(status): self._error(status) for status in sorted(statuses)}
        return operation

    def _insert_field_validators(self, field: Any, schema: dict[str, Any]) -> None:
        super()._insert_field_validators(field, schema)
        # drf-spectacular ignores `inverse_match`, and \w in OpenAPI matches only ASCII. Both give a wrong pattern.
        is_inverse = any(getattr(validator, "inverse_match", False) for validator in field.validators)
        if is_inverse or "\\w" in schema.get("pattern", ""):
            del schema["pattern"]

    def _error(self, status: int) -> dict[str, str]:
        name, description = _ERRORS[status]
        content = {"application/json": {"schema": _BY_FIELD if status == 400 else _DETAIL}}
        component = ResolvedComponent(name, "responses", {"description": description, "content": content}, name)
        self.registry.register_on_missing(component)
        return component.ref
