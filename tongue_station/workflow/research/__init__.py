"""Study cohorts and output, training data sets, and fine-tuning on a site's data."""
