"""What a researcher can do with a study's money and listing. Most of these end by asking for a sync."""
