"""Messages about actions, by mail, chat or webhook."""
