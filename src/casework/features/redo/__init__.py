"""A redo runs a case again from a completed step, or from after it with a corrected result.

Start with `service.py`. The undoing itself is in `core/runtime/execution/undo.py`.
"""
