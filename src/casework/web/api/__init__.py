"""The JSON API. A route's name is its `operationId`."""
