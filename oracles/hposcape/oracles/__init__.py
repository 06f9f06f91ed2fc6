"""What is true: landscapes with known answers, plain references, and checks."""
