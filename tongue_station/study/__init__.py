"""Statistics of the geometry study: feature selection and permutation tests."""
