"""Arrays in, arrays out: features, models, clustering, model selection and validation."""
