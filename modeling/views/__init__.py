"""The pages for reports, models and the playground."""
