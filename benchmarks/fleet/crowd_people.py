"""Makes the users of the part `crowd`, and prints how each signs in and which lists they may see."""

import json

from django.test import Client

from benchmarks.fleet import teams
from benchmarks.fleet.process import enter

# Those without a platform role are admins of a workspace.
ROLES = ["platform_admin"] * 5 + ["approver"] * 5 + [""] * 10


def main():
    enter()
    from core.account_services import create_token
    from core.accounts.actor import Actor
    from core.accounts.models import User, Workspace, WorkspaceRole
    from recycling.models import Strategy
    from tests.support.lists import list_routes

    people, allowed, strategies = [], {}, list(Strategy.objects.values_list("uuid", flat=True))
    for number, role in enumerate(ROLES):
        user = User.objects.create(username=f"user-{number}", role=role, password="!")
        if not role:
            workspace = Workspace.objects.get(name=teams.name_of(number % 10))
            user.memberships.create(workspace=workspace, role=WorkspaceRole.ADMIN)
        _, token = create_token(Actor.person(user), name="benchmark")
        client = Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})
        client.force_login(user)
        if role not in allowed:
            addresses = (f"/{route.pattern}" for route in list_routes())
            allowed[role] = [address for address in addresses if client.get(address).status_code != 403]
        keys = {"token": token, "session": client.cookies["sessionid"].value}
        strategy = str(strategies[number]) if role == "platform_admin" else None
        people.append({"name": user.username, **keys, "lists": allowed[role], "strategy": strategy})
    print(json.dumps(people))


if __name__ == "__main__":
    main()
