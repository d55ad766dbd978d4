"""From a query's features to ranked results."""
