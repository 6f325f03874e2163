from collections.abc import Callable
from typing import Any, ClassVar

from rest_framework import mixins, viewsets
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.views import APIView

from core.accounts.actor import Actor
from core.accounts.authentication import AdminWrites, TokenAllows
from core.api.lists import check_query
from core.api.schema import PortalSchema

UUID_PATTERN = "[0-9a-fA-F-]{32,36}"


class PortalView(APIView):
    schema = PortalSchema()
    # The query parameters that a write accepts. Most writes take their options in the body.
    write_query: tuple[str, ...] = ()

    @property
    def actor(self) -> Actor:
        return Actor.of(self.request)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # Errors are JSON whatever was asked for. A view that offers more reads Accept or `format` itself.
        return super().perform_content_negotiation(request, force=True)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method not in SAFE_METHODS:
            check_query(request, self.write_query)


class PortalViewSet(viewsets.GenericViewSet[Any], PortalView):
    """Subclasses define `queryset` for the OpenAPI schema, and `visible_rows` or `visible()` for the real rows."""

    lookup_field = "uuid"
    lookup_value_regex = UUID_PATTERN
    # Takes an actor, and returns the rows that it may see.
    visible_rows: ClassVar[Callable[..., Any]]

    def get_queryset(self) -> Any:
        return super().get_queryset() if getattr(self, "swagger_fake_view", False) else self.visible()

    def visible(self) -> Any:
        return type(self).visible_rows(self.actor)


class ReadOnlyViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, PortalViewSet):
    pass


class EditableViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, ReadOnlyViewSet):
    """Hands writes to services: `create(actor, **fields)`, `update(actor, obj, **fields)`, `delete(actor, obj)`."""

    permission_classes = [TokenAllows, AdminWrites]
    create_service: ClassVar[Callable[..., Any]]
    update_service: ClassVar[Callable[..., Any]]
    delete_service: ClassVar[Callable[..., Any]]

    def perform_create(self, serializer: Any) -> None:
        self._show(serializer, type(self).create_service(self.actor, **serializer.validated_data))

    def perform_update(self, serializer: Any) -> None:
        self._show(serializer, type(self).update_service(self.actor, serializer.instance, **serializer.validated_data))

    def perform_destroy(self, instance: Any) -> None:
        type(self).delete_service(self.actor, instance)

    def _show(self, serializer: Any, saved: Any) -> None:
        # Read back through the list's query, which may annotate it.
        serializer.instance = self.visible().filter(pk=saved.pk).first() or saved
