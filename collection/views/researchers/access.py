from collection.studies.access import study_view  # noqa: F401
