"""Results as text, TSV, figures and a report."""
