"""Efron's correction for clade 9-10 of 11 malaria species (Efron, Halloran & Holmes 1996)."""

import cladeconf

bp = 0.962
# Replicates with the clade, out of 400 drawn around each of seven points of its boundary.
second_level = [218, 204, 223, 214, 213, 216, 223]
boundary_bp = sum(second_level) / (400 * len(second_level))

confidence = cladeconf.efron_confidence(bp, boundary_bp, acceleration=0.0129)
print(f"BP {bp:.3f}, corrected {confidence:.3f}")
