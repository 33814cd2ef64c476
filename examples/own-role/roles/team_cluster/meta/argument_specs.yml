---
argument_specs:
  main:
    short_description: A cluster in one of the company's standard sizes
    options:
      team_cluster_team:
        description: The team that gets the cluster.
        type: str
        required: true
      team_cluster_size:
        description: How many workers it has.
        type: str
        choices: [small, large]
        default: small
