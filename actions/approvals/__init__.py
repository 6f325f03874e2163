"""The pages and API on which people approve, reject, snooze and revert actions."""
