"""The words of Casework as typed values, and its errors. No I/O."""
