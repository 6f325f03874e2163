from django.dispatch import Signal

# Sent with `cluster`, inside the transaction in which a pass stores its actions.
proposals_stored = Signal()
