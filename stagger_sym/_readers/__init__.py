"""From files as people save them to typed batches of rows."""
