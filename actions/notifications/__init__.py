"""Notifications about actions, sent by mail, chat or webhook."""
