"""Local ONNX models and chat APIs. The only floor that imports a model runtime or an API client."""
