from canon.app.plan import load_policy

__all__ = ["load_policy"]
