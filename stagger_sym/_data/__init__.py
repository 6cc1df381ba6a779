"""From rows as users have them to encoded rows: attribute types, labels, cut points, the recent rows."""
