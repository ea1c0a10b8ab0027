from canon.app.plan import load_manifest

__all__ = ["load_manifest"]
