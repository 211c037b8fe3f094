"""What a chat has supposed and found, and the checks that a finding is put through."""
