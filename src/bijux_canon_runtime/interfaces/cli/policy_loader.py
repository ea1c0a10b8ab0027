from canon.app.declarations import load_policy

__all__ = ["load_policy"]
