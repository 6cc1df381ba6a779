from stagger_sym._models.keyed import KeyedModels

__all__ = ["KeyedModels"]
