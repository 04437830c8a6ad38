"""report.html, and the view of a result in a notebook."""
