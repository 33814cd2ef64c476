"""What users rely on, held still. It goes through public interfaces only, so that it outlives any restructuring."""
