"""This package is the shell of the web application: the guard, errors, the page frame, forms and live
updates.

Routes and pages belong to the features. Start with `api_routing.py` for an API route, and with `rendering.py`
and `dialogs.py` for a page.
"""
