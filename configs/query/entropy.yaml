strategy: entropy
