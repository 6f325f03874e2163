"""Puts the apps together: settings, URLs, the command line, and the pages that span apps."""
