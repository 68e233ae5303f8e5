"""Tell which loggers somebody has set a level for."""

import logging


def has_own_level(name: str) -> bool:
    """Return whether a logger or one above it has a level, other than the root logger."""
    logger = logging.getLogger(name)
    while logger.parent is not None and not logger.level:
        logger = logger.parent
    return logger.parent is not None
