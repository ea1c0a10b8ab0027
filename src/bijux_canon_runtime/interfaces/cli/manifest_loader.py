from canon.app.declarations import load_manifest

__all__ = ["load_manifest"]
