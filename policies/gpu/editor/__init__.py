"""The page that creates and edits a GPU policy, as a form or as YAML."""
