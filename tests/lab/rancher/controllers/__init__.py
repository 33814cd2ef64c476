"""What Rancher does after it has answered."""
