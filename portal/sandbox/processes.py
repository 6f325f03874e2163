from portal.processes import LOOPBACK, Child, free_port  # noqa: F401
