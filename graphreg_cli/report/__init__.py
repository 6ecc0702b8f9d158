"""A run as one HTML page. Users' text goes only through the template, never through matplotlib."""
