"""Import of patient lists, and parsing of CSV and XLSX tables."""
