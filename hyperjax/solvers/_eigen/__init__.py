"""The Krylov–Schur eigensolver, and the derivatives of its eigenpairs."""
