"""This feature gives metrics to Prometheus and traces to OpenTelemetry.

Start with `metrics.py` or `traces.py`.
"""
