"""DICOM, FHIR, CSV and XLSX encoders, the DICOM client and de-identification."""
