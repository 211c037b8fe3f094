"""PDF forms (AcroForms)."""
