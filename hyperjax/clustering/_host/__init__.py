"""What the host's clusterings share: the distinct edges, their projection, and the evidence."""
