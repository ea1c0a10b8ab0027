from canon.application.plan import load_policy

__all__ = ["load_policy"]
