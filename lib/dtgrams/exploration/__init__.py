"""The numbers behind the figures of `dtgrams explore`: trees, principal components, Zeta and rolling attribution."""
