from canon.application.plan import load_manifest

__all__ = ["load_manifest"]
