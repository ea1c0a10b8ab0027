from canon.interfaces.http import create_app

app = create_app()

__all__ = ["app"]
