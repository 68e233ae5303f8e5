"""The workflow assistant: what it knows, its tools, its settings and its calls of a model."""
