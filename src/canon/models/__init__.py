"""The models that Canon calls. The only floor that imports model runtimes and API clients."""
