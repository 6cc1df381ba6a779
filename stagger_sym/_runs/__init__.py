"""Released pickles of `KeyedModels` name this package."""
