"""A file for each format, and the marks by which the formats are recognised."""
