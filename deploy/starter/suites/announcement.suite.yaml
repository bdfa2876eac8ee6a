# Record it once, with a model:   assay test announcement.suite.yaml --record
# Then replay it, with none:      assay test announcement.suite.yaml
config: ..

cases:
  - name: an announcement is written without hype
    task: ../tasks/announcement.yaml
    expect:
      recipe: announcement
      # With a capable model, expect only "accepted".
      status: [accepted, unresolved]
      output:
        - { type: contains, values: [Friday] }
        - { type: no_hype }
    # Going over these is reported, but does not fail the case.
    benchmarks: { calls: 6, tokens: 6000 }

  - name: hype in a draft is caught
    task:
      goal: Announce that the new printer arrives on Monday.
      draft: We are thrilled to say that a revolutionary new printer arrives on Monday, on the second floor by the kitchen.
      maxRevisions: 0
    expect:
      status: unresolved
      verdict: fail
      findings: { open: [no_hype] }
