"""The sparse matrix that the CSR ops take and return."""
