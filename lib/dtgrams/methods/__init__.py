"""Attribution and verification, as scikit-learn estimators."""
