"""The page that creates and edits a scheduling policy, as a form beside its YAML."""
