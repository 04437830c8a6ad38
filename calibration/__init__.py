"""How often each measure rejects a true hypothesis. See docs/calibration.md."""
